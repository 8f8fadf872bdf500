//! The signal connections that the game made, as against those of the engine and of Stage.

use crate::index::Index;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

/// Stands for the method where a function waits for the signal.
pub const AWAIT: &str = "<await>";

pub struct Connection {
    pub target: Option<Gd<Object>>,
    pub method: String,
    pub is_deferred: bool,
}

impl Connection {
    /// From an entry of a connection list; `None` unless it is the game's.
    pub fn new(index: &Index, entry: &VarDictionary) -> Option<Self> {
        let callable: Callable = entry.get("callable")?.try_to().ok()?;
        let method = method(&callable)?;
        let target = callable.object();
        let is_deferred = entry.get("flags")?.to::<i64>() as u64 & ConnectFlags::DEFERRED.ord() != 0;
        (!target.as_ref().is_some_and(|target| is_internal(index, target))).then_some(Self {
            target,
            method,
            is_deferred,
        })
    }
}

pub fn of_signal<'a>(index: &'a Index, node: &Gd<Node>, signal: &str) -> impl Iterator<Item = Connection> + use<'a> {
    let signal = StringName::from(signal);
    let is_connected = node.has_signal(&signal) && node.has_connections(&signal);
    let list = is_connected.then(|| node.get_signal_connection_list(&signal));
    list.into_iter()
        .flat_map(move |list| (0..list.len()).filter_map(move |place| Connection::new(index, &list.at(place))))
}

/// Whether it is one of the parts that a control keeps to itself.
pub fn is_internal(index: &Index, object: &Gd<Object>) -> bool {
    let is_in_tree = object.clone().try_cast::<Node>().is_ok_and(|node| node.is_inside_tree());
    is_in_tree && index.id_of(object.instance_id()).is_none()
}

/// Only the text tells: asking a custom callable for its method logs an error.
fn method(callable: &Callable) -> Option<String> {
    let text = callable.to_variant().to_string();
    if let Some((name, _)) = text.split_once('(').filter(|_| text.ends_with("lambda)")) {
        return Some(if name.starts_with('<') { "<lambda>" } else { name }.into());
    }
    // Another extension names its callables as it likes, and an exported engine leaves its own unnamed.
    let Some((class, name)) = text.rsplit_once("::") else { return (!["", "stage"].contains(&&*text)).then_some(text) };
    let count = |question| callable.to_variant().call(question, &[]).booleanize();
    let is_bound = || count("get_bound_arguments_count") || count("get_unbound_arguments_count");
    let is_by_name =
        || !callable.is_custom() || (callable.object().is_some_and(|object| object.has_method(name)) && is_bound());
    match name {
        "_signal_callback" => Some(AWAIT.into()),
        _ => (class == "Delegate" || name.contains(' ') || is_by_name()).then(|| name.into()),
    }
}
