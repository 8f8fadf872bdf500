//! Checks the keys of a Theme, such as `Button/colors/font_color`. Godot keeps any, and draws only with those it knows.

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use stage_model::show::Fields;

use crate::edit::editor::{SceneEditor, Target};
use crate::errors::{nearest, suggestion};
use crate::text::scan::unquote;

/// A name of one's own that differs by no more letters than this from one of Godot's is taken for a slip.
const MOST_SLIPS: usize = 2;
const DEEPEST_VARIATION: usize = 16;

fn slip_of<'a>(name: &str, known: impl IntoIterator<Item = &'a String>) -> Option<&'a str> {
    let close = known.into_iter().filter(|other| strsim::damerau_levenshtein(name, other) <= MOST_SLIPS);
    close.min_by_key(|other| (strsim::damerau_levenshtein(name, other), *other)).map(String::as_str)
}

impl SceneEditor<'_> {
    pub fn check_theme_keys(&mut self, theme: &Target, properties: &Fields) -> Result<()> {
        let known = self.project.engine.theme_items()?;
        for key in properties.iter().filter(|(_, given)| !given.is_null()).map(|(key, _)| key) {
            let doubt = self.check_theme_key(theme, key, properties, &known).with_context(|| format!("`{key}`"))?;
            doubt.into_iter().for_each(|note| self.note(note));
        }
        Ok(())
    }

    /// Gives a note for a key that only a script can be meant to read.
    fn check_theme_key(
        &self,
        theme: &Target,
        key: &str,
        properties: &Fields,
        known: &FxHashMap<String, Vec<String>>,
    ) -> Result<Option<String>> {
        let (layers, key) = (self.layers(theme)?, key.split(':').next().unwrap_or_default());
        let is_new =
            |(owner, item): &(&str, &str)| *owner != "metadata" && *item != "base_type" && layers.get(key).is_none();
        let Some((owner, item)) = key.split_once('/').filter(is_new) else { return Ok(None) };
        let base_of = |variation: &String| {
            let key = format!("{variation}/base_type");
            let given = properties.get(&key).and_then(|given| given.as_str());
            given.or(layers.get(&key).map(|(_, raw)| raw)).map(|raw| unquote(raw).into_owned())
        };
        let lineage: Vec<String> =
            std::iter::successors(Some(owner.to_owned()), base_of).take(DEEPEST_VARIATION).collect();
        let Some(items) = lineage.iter().find_map(|name| known.get(name)) else {
            let last = &lineage[lineage.len() - 1];
            let is_class = self.project.engine.global_classes().iter().any(|global| global.class == *last);
            match slip_of(last, known.keys()).filter(|_| !is_class) {
                Some(near) => {
                    bail!("no control is a {last}. Did you mean {near}? A variation needs its `{last}/base_type`")
                }
                None => {
                    return Ok(Some(format!(
                        "{last} is none of Godot's controls, so the names of its theme items were not checked"
                    )));
                }
            }
        };
        if items.iter().any(|known| known == item) {
            return Ok(None);
        }
        if self.project.engine.class(owner)?.is_some() || slip_of(item, items).is_some() {
            let keys: Vec<String> = items.iter().map(|item| format!("{owner}/{item}")).collect();
            let near = suggestion(slip_of(key, &keys).or_else(|| nearest(key, keys.iter().map(String::as_str))));
            bail!("a {owner} draws with no such item (one that a script reads goes under a type of your own){near}");
        }
        Ok(Some(format!("No control draws with `{key}`; only a script can read it")))
    }
}
