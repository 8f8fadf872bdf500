//! The one place where replies are budgeted and formatted.

pub mod text;

use stage_model::Failure;
use stage_model::draft::Draft;
use stage_model::show::{Fields, shorten};
use stage_wire::tools::looking::Format;

/// An error is never cut below this, or it would no longer name its cause.
const SMALLEST_ERROR: usize = 150;

pub struct Reply {
    pub fields: Fields,
    /// What the budget was held against.
    pub text: String,
    pub png: Option<Vec<u8>>,
    /// How many steps of its source it shows.
    pub shown: usize,
}

/// Readies the tokenizer while the call is on its way.
pub fn warm_up() {
    std::thread::spawn(|| tokens("warm"));
}

pub fn tokens(text: &str) -> usize {
    stage_tokens::count(text)
}

/// The fullest of `render(0..=steps)` that fits the budget, or else the smallest.
pub fn fit(budget: usize, format: Format, steps: usize, render: impl Fn(usize) -> Fields) -> Reply {
    let attempt = |shown| {
        let fields = render(shown);
        let text = match format {
            Format::Json => serde_json::to_string(&fields).unwrap_or_default(),
            Format::Text => text::outline(&fields),
        };
        Reply { fields, text, png: None, shown }
    };
    let whole = attempt(steps);
    // No token is shorter than a byte.
    if steps == 0 || whole.text.len() <= budget {
        return whole;
    }
    let mut over = (steps, tokens(&whole.text));
    if over.1 <= budget {
        return whole;
    }
    let mut best = attempt(0);
    let mut best_tokens = tokens(&best.text);
    for round in 0.. {
        let span = over.0 - best.shown;
        if span <= 1 || best_tokens > budget {
            break;
        }
        // Steps mostly cost alike, so interpolation ends in a few rounds; halving bounds the rest.
        let stride = if round < 5 { span * (budget - best_tokens) / (over.1 - best_tokens) } else { span / 2 };
        let candidate = attempt(best.shown + stride.clamp(1, span - 1));
        match tokens(&candidate.text) {
            count if count <= budget => (best, best_tokens) = (candidate, count),
            count => over = (candidate.shown, count),
        }
    }
    best
}

pub fn fit_draft(budget: usize, draft: &Draft) -> Reply {
    fit(budget, Format::Json, draft.steps(), |shown| draft.render(shown))
}

pub fn fit_failure(mut failure: Failure, budget: usize) -> Failure {
    let budget = budget.max(SMALLEST_ERROR);
    while failure.message.len() > budget && tokens(&failure.message) > budget {
        let characters = failure.message.chars().count().min(8 * budget);
        failure.message = shorten(&failure.message, characters * 4 / 5).into();
    }
    failure
}
