//! Guesses at tokens, so that no more of a reply is prepared than could fit. The real count comes later.

/// No node, value or connection takes fewer tokens.
const CHEAPEST_ITEM: usize = 3;
/// No note or line of a diff takes fewer.
const CHEAPEST_LINE: usize = 4;

/// The most nodes, values and connections that a reading can show.
pub fn most_items(tokens: usize) -> usize {
    tokens / CHEAPEST_ITEM + 1
}

/// The most notes and changed lines that the reply to an edit can show.
pub fn most_lines(tokens: usize) -> usize {
    tokens / CHEAPEST_LINE + 1
}
