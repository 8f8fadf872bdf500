//! Methods and signals by name, and written arguments as the types that they declare.

use crate::engine::enums;
use crate::engine::properties::Declared;
use crate::index::Index;
use crate::objects::variants;
use godot::prelude::*;
use godot::register::info::MethodFlags;
use stage_model::{Failure, Result, fail, suggest};
use stage_wire::free::Free;

/// A method or signal, from a list of them.
pub fn member(what: &str, list: Array<VarDictionary>, name: &str) -> Result<VarDictionary> {
    let name_of = |entry: &VarDictionary| entry.get_or_nil("name").to_string();
    // A script's own comes after the engine's of the same name.
    list.iter_shared().filter(|entry| name_of(entry) == name).last().ok_or_else(|| {
        let names: Vec<String> = list.iter_shared().map(|entry| name_of(&entry)).collect();
        Failure::new(suggest::unknown(what, name, names.iter().map(String::as_str)))
    })
}

pub fn arguments(index: &Index, member: &VarDictionary, given: &[Free]) -> Result<Vec<Variant>> {
    let list = |key: &str| member.get_or_nil(key).to::<godot::builtin::AnyArray>();
    let declared: Vec<Declared> = list("args").iter_shared().map(|argument| Declared::new(&argument.to())).collect();
    let takes_more = member.get_or_nil("flags").to::<i64>() as u64 & MethodFlags::VARARG.ord() != 0;
    let (name, fewest) = (member.get_or_nil("name"), declared.len().saturating_sub(list("default_args").len()));
    if given.len() < fewest || (given.len() > declared.len() && !takes_more) {
        let typed = declared.iter().map(|argument| {
            format!(
                "{}: {}",
                argument.name,
                godot::global::type_string(argument.variant_type.ord().into()).to_string().replace("Nil", "Variant")
            )
        });
        let count =
            if fewest == declared.len() { fewest.to_string() } else { format!("{fewest} to {}", declared.len()) };
        fail!(
            "{name}({}) takes {count} arguments, and `args` has {}.",
            typed.collect::<Vec<_>>().join(", "),
            given.len()
        );
    }
    let converted = given.iter().enumerate().map(|(place, given)| {
        let wanted = declared.get(place).map_or(stage_value::Type::Any, |argument| argument.value_type(None));
        let choices = || enums::choices(declared.get(place)?, None);
        enums::by_number(&given.0, |name| choices().map_or(Ok(None), |choices| choices.number(name)))
            .and_then(|given| variants::convert(index, &given, &wanted, None))
            .map_err(|failure| Failure::new(format!("Argument {} of {name}: {failure}", place + 1)))
    });
    converted.collect()
}
