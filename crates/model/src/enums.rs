//! The names of an enum's numbers.

use crate::{Failure, Result, suggest};

#[derive(Clone, Debug, PartialEq)]
pub struct Choices {
    pub names: Vec<(String, i64)>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// The names are the editor's labels, which are only the ends of the engine's constants.
    Engine,
    /// The variable is declared as one enum of a script.
    Declared,
    /// The variable may hold anything, and these are all the enums of its script.
    Guessed,
}

impl Choices {
    /// Takes `RUN` and `State.RUN`.
    pub fn number(&self, given: &str) -> Result<Option<i64>> {
        let name = given.rsplit('.').next().unwrap_or(given);
        let number = match self.origin {
            Origin::Engine => number_of(given, &self.names),
            Origin::Declared => by_label(name, &self.names),
            Origin::Guessed => {
                let mut numbers = self.names.iter().filter(|(known, _)| known == name).map(|(_, number)| *number);
                return Ok(numbers.next().filter(|first| numbers.all(|other| other == *first)));
            }
        };
        let names = self.names.iter().map(|(name, _)| name.as_str());
        number.map(Some).ok_or_else(|| Failure::new(suggest::unknown("enum name", given, names)))
    }
}

/// In any case and spacing.
fn by_label(name: &str, options: &[(String, i64)]) -> Option<i64> {
    let fold = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
    let wanted = fold(name);
    // Labels may end in a remark: "Nearest (Fast)".
    let matches = |label: &str| fold(label) == wanted || label.split_once(" (").is_some_and(|(l, _)| fold(l) == wanted);
    let mut found = options.iter().filter(|(label, _)| !wanted.is_empty() && matches(label));
    let exact = options.iter().find(|(label, _)| label == name);
    exact.or_else(|| found.next().filter(|_| found.next().is_none())).map(|(_, number)| *number)
}

/// By the editor's label, or by the engine's constant that ends so.
pub fn number_of(name: &str, options: &[(String, i64)]) -> Option<i64> {
    let name = name.trim();
    let constant = name.rsplit('.').next().filter(|tail| !tail.contains(char::is_lowercase)).unwrap_or_default();
    let tails = constant.match_indices('_').take(8).map(|(at, _)| &constant[at..]);
    [name, constant].into_iter().chain(tails).find_map(|name| by_label(name, options))
}
