//! Every guess at a number of tokens.
//!
//! A game has no tokenizer, so it goes by these to stop reading where no reply could hold more. The program then counts
//! the real tokens, and cuts the reply to its budget.

use crate::show::Fields;
use serde_json::Value;

/// The fewest tokens that one item of a reply takes, so `budget / cheapest::X` of them are enough to fill it.
pub mod cheapest {
    pub const SNAPSHOT_LINE: usize = 7;
    /// A node of a tree as text, and as JSON. In a flat list, with its path, it costs twice as much.
    pub const TREE_LINE: usize = 2;
    pub const TREE_ROW: usize = 6;
    pub const EVENT: usize = 10;
    pub const LOG_ENTRY: usize = 10;
    pub const TRACK_SAMPLE: usize = 3;
    pub const INSPECTED_FACT: usize = 4;
    pub const NEARBY_NODE: usize = 20;
    pub const PATH_POINT: usize = 4;
    pub const TILE_ROW: usize = 4;
    pub const DIAGNOSED_CAUSE: usize = 25;
    /// A node, value or connection of a scene file.
    pub const SCENE_FILE_ITEM: usize = 3;
    pub const SCENE_EDIT_LINE: usize = 4;
}

/// How many tokens of one value are read, where it stands among others.
pub mod allowance {
    pub const TREE_VALUE: usize = 40;
    pub const CONDITION_VALUE: usize = 200;
    /// Enough for any vector or rectangle.
    pub const NUMBERS: usize = 200;
    pub const SIGNAL_ARGUMENT: usize = 12;

    pub fn inspected_value(budget: usize) -> usize {
        (budget / 12).max(20)
    }

    /// Ever smaller, for a reply to fall back on.
    pub fn action_results(budget: usize) -> [usize; 4] {
        [budget / 2, budget / 4, budget / 10, 0]
    }
}

/// How many clusters a snapshot names.
pub fn named_clusters(budget: usize) -> usize {
    (budget / 100).max(5)
}

/// No token is shorter than a byte, so the game's variables leave a snapshot's nodes most of its budget.
pub fn game_variable_bytes(budget: usize) -> usize {
    budget / 4
}

/// How many items `spatial_inspect` shows of a list within a fact.
pub fn inspected_items(budget: usize) -> usize {
    (budget / 120).max(3)
}

pub fn log_message_chars(budget: usize) -> usize {
    (budget / 2).max(80)
}

/// The bytes of JSON that fit in a delta after its head.
pub fn delta_bytes(budget: usize) -> usize {
    const HEAD_TOKENS: usize = 60;
    const BYTES_PER_TOKEN: usize = 3;
    budget.saturating_sub(HEAD_TOKENS) * BYTES_PER_TOKEN
}

/// Tenths of a token that a character can cost; words come cheap, and other scripts and symbols dear.
pub fn tenths_of_a_token(character: char) -> isize {
    match character {
        'a'..='z' | ' ' => 4,
        '!'..='~' | '\n' | '\t' => 9,
        '\u{a0}'..='\u{7ff}' => 8,
        '\u{800}'..='\u{ffff}' => 15,
        _ => 30,
    }
}

/// No more tokens than these fields take as JSON: each name, number and part of a path is one at least, and so is a
/// decimal point, and the punctuation that ends a name or a value.
pub fn least_tokens(fields: &Fields) -> usize {
    fields.values().map(|value| 2 + least_tokens_of(value)).sum()
}

pub fn least_tokens_of(value: &Value) -> usize {
    match value {
        Value::Object(fields) => least_tokens(fields),
        Value::Array(items) => items.iter().map(least_tokens_of).sum(),
        Value::String(text) => least_tokens_of_text(text),
        Value::Number(number) if number.is_f64() => 4,
        _ => 2,
    }
}

pub fn least_tokens_of_text(text: &str) -> usize {
    match text.split('/').take(5).filter(|part| part.contains(char::is_alphanumeric)).count() {
        0 => 0,
        parts => parts + 1,
    }
}
