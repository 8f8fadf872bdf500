//! The `signals` section: what each signal calls, and under `incoming` what calls this node.

use super::sheet::FactSheet;
use crate::index::Index;
use crate::objects::connections::{self, AWAIT, Connection, is_internal};
use godot::prelude::*;
use serde_json::Value;

pub fn signals(sheet: &mut FactSheet) {
    let (index, node) = (sheet.index, sheet.node());
    let names = |list: Array<VarDictionary>| -> Vec<String> {
        list.iter_shared().map(|signal| signal.get_or_nil("name").to_string()).collect()
    };
    let of_script = node.get_script().map(|script| names(script.get_script_signal_list())).unwrap_or_default();
    for signal in names(node.get_signal_list()) {
        let mut targets = connections::of_signal(index, node, &signal).peekable();
        // That nothing listens to a script's own signal is worth knowing.
        if targets.peek().is_some() || of_script.contains(&signal) {
            sheet.put(signal, sheet.few(targets, |link| member(index, link.target, &link.method)));
        }
    }
    let incoming = node.get_incoming_connections();
    let incoming = incoming.iter_shared().filter_map(|link| {
        let (method, signal) = (Connection::new(index, &link)?.method, link.get("signal")?.try_to::<Signal>().ok()?);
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

fn member(index: &Index, object: Option<Gd<Object>>, name: &str) -> Value {
    let Some(object) = object.filter(|_| name != AWAIT) else { return name.into() };
    let script = || object.get_script().or_else(|| object.clone().try_cast().ok()).map(|script| script.get_path());
    let owner = match index.id_of(object.instance_id()) {
        Some(id) => index.frame().path(id),
        None => format!("<{}>", script().filter(|path| !path.is_empty()).unwrap_or_else(|| object.get_class())),
    };
    format!("{owner}:{name}").into()
}
