//! The names of an enum's numbers.

use crate::{Failure, Result, suggest};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub names: Vec<(String, i64)>,
    /// The variable is declared as this enum. Otherwise these are only the enums of its script, and it may hold anything.
    pub is_declared: bool,
}

impl Choices {
    /// Takes `RUN` and `State.RUN`; of a declared enum, whatever [`number_of`] does.
    pub fn number(&self, given: &str) -> Result<Option<i64>> {
        let name = given.rsplit('.').next().unwrap_or(given);
        if !self.is_declared {
            let mut numbers = self.names.iter().filter(|(known, _)| known == name).map(|(_, number)| *number);
            return Ok(numbers.next().filter(|first| numbers.all(|other| other == *first)));
        }
        let names = self.names.iter().map(|(name, _)| name.as_str());
        number_of(name, &self.names).map(Some).ok_or_else(|| Failure::new(suggest::unknown("enum name", given, names)))
    }
}

/// By the editor's label in any case and spacing, or by the constant that ends so.
pub fn number_of(name: &str, options: &[(String, i64)]) -> Option<i64> {
    let fold = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
    let find = |wanted: &str| {
        let wanted = fold(wanted);
        // Labels may end in a remark: "Nearest (Fast)".
        let matches =
            |label: &str| fold(label) == wanted || label.split_once(" (").is_some_and(|(l, _)| fold(l) == wanted);
        let mut found = options.iter().filter(|(label, _)| !wanted.is_empty() && matches(label));
        found.next().filter(|_| found.next().is_none()).map(|(_, number)| *number)
    };
    let name = name.trim();
    let constant = name.rsplit('.').next().filter(|tail| !tail.contains(char::is_lowercase)).unwrap_or_default();
    let tails = constant.match_indices('_').take(8).map(|(at, _)| &constant[at..]);
    let exact = options.iter().find(|(label, _)| label == name).map(|(_, number)| *number);
    exact.or_else(|| [name, constant].into_iter().chain(tails).find_map(find))
}
