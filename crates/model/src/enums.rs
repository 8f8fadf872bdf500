//! The names of an enum's numbers.

use crate::{Failure, Result, suggest};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub names: Vec<(String, i64)>,
    /// The variable is declared as this enum. Otherwise these are only the enums of its script, and it may hold anything.
    pub is_declared: bool,
}

impl Choices {
    /// Takes `RUN`, `State.RUN` and, of a declared enum, `Run` as the editor shows it, or the end of a longer name.
    pub fn number(&self, given: &str) -> Result<Option<i64>> {
        let name = given.rsplit('.').next().unwrap_or(given);
        let plain = |text: &str| text.replace(' ', "_").to_uppercase();
        let only = |is_meant: &dyn Fn(&str) -> bool| {
            let mut numbers = self.names.iter().filter(|(known, _)| is_meant(known)).map(|(_, number)| *number);
            numbers.next().filter(|first| numbers.all(|other| other == *first))
        };
        let exact = only(&|known| known == name);
        if !self.is_declared {
            return Ok(exact);
        }
        let [whole, end] = [plain(name), format!("_{}", plain(name))];
        let found = exact
            .or_else(|| only(&|known| plain(known) == whole))
            .or_else(|| only(&|known| plain(known).ends_with(&end)));
        let unknown = || suggest::unknown("name of this enum", given, self.names.iter().map(|(name, _)| name.as_str()));
        found.map(Some).ok_or_else(|| Failure::new(unknown()))
    }
}
