//! The `signals` section: what each signal calls, and under `incoming` what calls this node.

use super::sheet::Sheet;
use crate::index::Index;
use godot::prelude::*;
use serde_json::Value;

pub fn signals(sheet: &mut Sheet) {
    let (index, node) = (sheet.index, sheet.node());
    let names = |list: Array<VarDictionary>| -> Vec<String> {
        list.iter_shared().map(|signal| signal.get_or_nil("name").to_string()).collect()
    };
    let of_script = node.get_script().map(|script| names(script.get_script_signal_list())).unwrap_or_default();
    for signal in names(node.get_signal_list()) {
        let targets: Vec<Callable> = match node.has_connections(&signal) {
            true => node.get_signal_connection_list(&signal).iter_shared().filter_map(|link| callable(&link)).collect(),
            false => Vec::new(),
        };
        let mut targets =
            targets.iter().filter_map(|target| Some((target.object(), method(index, target)?))).peekable();
        // That nothing listens to a script's own signal is worth knowing.
        if targets.peek().is_some() || of_script.contains(&signal) {
            sheet.put(signal, sheet.few(targets, |(object, method)| member(index, object, &method)));
        }
    }
    let incoming = node.get_incoming_connections();
    let incoming = incoming.iter_shared().filter_map(|link| {
        let (method, signal) = (method(index, &callable(&link)?)?, link.get("signal")?.try_to::<Signal>().ok()?);
        let source =
            signal.object().filter(|source| *source != node.clone().upcast() && !is_internal(index, source))?;
        Some((source, signal.name(), method))
    });
    let incoming = sheet.few(incoming, |(source, signal, method)| {
        let source = member(index, Some(source), &signal.to_string());
        format!("{} -> {method}", source.as_str().unwrap_or_default()).into()
    });
    if incoming.get(0).is_some() {
        sheet.put("incoming", incoming);
    }
}

fn callable(connection: &VarDictionary) -> Option<Callable> {
    connection.get("callable")?.try_to().ok()
}

fn is_internal(index: &Index, object: &Gd<Object>) -> bool {
    let is_in_tree = object.clone().try_cast::<Node>().is_ok_and(|node| node.is_inside_tree());
    is_in_tree && index.id_of(object.instance_id()).is_none()
}

/// The name of what is called, unless the engine or Stage made the connection for itself.
/// Only the text tells: asking a custom callable for its method logs an error.
fn method(index: &Index, target: &Callable) -> Option<String> {
    let (text, object) = (target.to_variant().to_string(), target.object());
    if let Some((name, _)) = text.split_once('(').filter(|_| text.ends_with("lambda)")) {
        return Some(if name.starts_with('<') { "<lambda>" } else { name }.into());
    }
    let (class, name) = text.rsplit_once("::")?;
    let count = |question| target.to_variant().call(question, &[]).booleanize();
    let is_bound = count("get_bound_arguments_count") || count("get_unbound_arguments_count");
    let is_by_name = !target.is_custom() || (is_bound && object.as_ref().is_some_and(|object| object.has_method(name)));
    match name {
        _ if object.is_some_and(|object| is_internal(index, &object)) => None,
        "_signal_callback" => Some("<await>".into()),
        _ => (is_by_name || class == "Delegate" || name.contains(' ')).then(|| name.into()),
    }
}

fn member(index: &Index, object: Option<Gd<Object>>, name: &str) -> Value {
    let Some(object) = object.filter(|_| name != "<await>") else { return name.into() };
    let script = || object.get_script().or_else(|| object.clone().try_cast().ok()).map(|script| script.get_path());
    let owner = match index.id_of(object.instance_id()) {
        Some(id) => index.frame.path(id),
        None => format!("<{}>", script().filter(|path| !path.is_empty()).unwrap_or_else(|| object.get_class())),
    };
    format!("{owner}:{name}").into()
}
