//! Counts `o200k_base` tokens.
//!
//! The libraries for this first build their tables in memory, which takes longer than all the rest of a command.
//! Here the vocabulary is laid out at build time. The tests hold the counts to a library's.

mod slots;

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{LazyLock, Mutex, PoisonError};

const KEPT_RUNS: usize = 4096;
const KEPT_RUN_BYTES: usize = 256;

static TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/table"));
static RECORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/records"));

/// Unicode's classes take many times longer to compile, and most replies have no use for them.
static ASCII_PIECES: LazyLock<Regex> = LazyLock::new(|| pieces("A-Z", "a-z", "A-Za-z", "0-9", "(?-u)"));
static PIECES: LazyLock<Regex> =
    LazyLock::new(|| pieces(r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}", r"\p{Ll}\p{Lm}\p{Lo}\p{M}", r"\p{L}", r"\p{N}", ""));

/// How the encoding splits text before it merges bytes. The second pattern matches one character too many.
fn pieces(upper: &str, lower: &str, letter: &str, digit: &str, flags: &str) -> Regex {
    let (lead, ending) = (format!(r"[^\r\n{letter}{digit}]?"), "(?i:'s|'t|'re|'ve|'m|'ll|'d)?");
    let words = format!("{lead}[{upper}]*[{lower}]+{ending}|{lead}[{upper}]+[{lower}]*{ending}");
    let patterns = [
        format!(r"{words}|[{digit}]{{1,3}}| ?[^\s{letter}{digit}]+[\r\n/]*|\s*[\r\n]+|\s+$"),
        r"\s+\s".into(),
        r"\s+".into(),
    ];
    let syntax = regex_automata::util::syntax::Config::new().utf8(false);
    Regex::builder()
        .syntax(syntax)
        .build_many(&patterns.map(|pattern| format!("{flags}{pattern}")))
        .expect("valid patterns")
}

/// Replies repeat each other, and one is counted in several lengths until it fits. So counts are kept for the runs
/// that end where a letter meets a quote, which no piece crosses.
pub fn count(text: &str) -> usize {
    static KNOWN: Mutex<FxHashMap<Box<str>, usize>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let (mut known, mut start) = (KNOWN.lock().unwrap_or_else(PoisonError::into_inner), 0);
    if known.len() > KEPT_RUNS {
        known.clear();
    }
    let runs = text.as_bytes().chunk_by(|before, after| !(*after == b'"' && before.is_ascii_alphabetic()));
    let counts = runs.map(|run| {
        let run = &text[start..start + run.len()];
        start += run.len();
        known.get(run).copied().unwrap_or_else(|| {
            let tokens = count_afresh(run);
            known.extend((run.len() <= KEPT_RUN_BYTES).then(|| (run.into(), tokens)));
            tokens
        })
    });
    counts.sum()
}

fn count_afresh(text: &str) -> usize {
    let pattern = if text.is_ascii() { &ASCII_PIECES } else { &PIECES };
    let (mut start, mut tokens) = (0, 0);
    while let Some(found) = pattern.search_half(&Input::new(text).range(start..).anchored(Anchored::Yes)) {
        let end =
            if found.pattern().as_usize() == 1 { text.floor_char_boundary(found.offset() - 1) } else { found.offset() };
        tokens += merged(&text.as_bytes()[start..end]);
        start = end;
    }
    tokens
}

fn rank(token: &[u8]) -> Option<u32> {
    let places = slots::slots_for(token).map(|slot| u32::from_le_bytes(TABLE.as_chunks().0[slot]) as usize);
    places.take_while(|place| *place != 0).find_map(|place| match RECORDS[place..] {
        [length, a, b, c, ref rest @ ..] if rest[..length.into()] == *token => Some(u32::from_le_bytes([a, b, c, 0])),
        _ => None,
    })
}

/// How many parts are left once neighbours have been joined, lowest rank first.
fn merged(piece: &[u8]) -> usize {
    if piece.len() == 1 || rank(piece).is_some() {
        return 1;
    }
    // By the byte that a part starts at: where the part before it starts, and where it ends (0 once it is joined away).
    let mut parts: Vec<(usize, usize)> = (0..piece.len()).map(|start| (start.wrapping_sub(1), start + 1)).collect();
    let pair = |start: usize, end: usize| Some(Reverse((rank(&piece[start..end])?, start, end)));
    let mut pairs: BinaryHeap<_> = (2..=piece.len()).filter_map(|end| pair(end - 2, end)).collect();
    let mut left = piece.len();
    while let Some(Reverse((_, start, end))) = pairs.pop() {
        let (before, middle) = parts[start];
        if middle == 0 || parts.get(middle).is_none_or(|second| second.1 != end) {
            continue;
        }
        (parts[start].1, parts[middle].1, left) = (end, 0, left - 1);
        if let Some(after) = parts.get_mut(end) {
            after.0 = start;
            pairs.extend(pair(start, after.1));
        }
        pairs.extend((start > 0).then(|| pair(before, end)).flatten());
    }
    left
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_are_the_librarys() {
        let ascii = [
            " ", "  ", "\n", "\r\n", "\t", "\x0b", "\x1c", "\0", "/", "\":", "{\"", "],", "'s", "'LL", "-", ".", "_",
            "7", "0421", "x", "Enemy", "HUD", "position", "qzj",
        ];
        let other = ["é", "É", "敵", "…", "😀", "\u{301}", "\u{a0}", "\u{2028}", "ǅ", "ſ", "٣", "Привет"];
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..4000 {
            let parts = if round % 2 == 0 { ascii.to_vec() } else { [&ascii[..], &other].concat() };
            let repeats = if round % 50 < 2 { 200 } else { 3 };
            let text: String = (0..random.usize(..20))
                .map(|_| parts[random.usize(..parts.len())].repeat(random.usize(1..repeats)))
                .collect();
            assert_eq!(super::count(&text), bpe_openai::o200k_base().count(text.as_str()), "{text:?}");
        }
    }
}
