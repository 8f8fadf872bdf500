//! A reply as an outline: for `format: "text"`, and for a person at a terminal.

use serde_json::Value;
use stage_model::show::Fields;
use std::fmt::Write;

pub fn outline(reply: &Fields) -> String {
    let is_block = |name: &str, value: &Value| match value {
        Value::Array(items) => name == "diff" || items.iter().any(Value::is_object),
        Value::Object(fields) => {
            ["nodes", "tree"].contains(&name) || fields.values().any(Value::is_object) || inline(value).len() > 80
        }
        Value::String(text) => text.contains('\n'),
        _ => false,
    };
    let mut text = pairs(reply.iter().filter(|(name, value)| !is_block(name, value)));
    for (name, value) in reply.iter().filter(|(name, value)| is_block(name, value)) {
        match (name.as_str(), value) {
            ("nodes", Value::Object(nodes)) => by_parent(&mut text, nodes),
            ("nodes", Value::Array(nodes)) => nodes.iter().for_each(|node| branch(&mut text, node, 0)),
            ("tree", node) => branch(&mut text, node, 0),
            _ => section(&mut text, name, value),
        }
    }
    text.trim_start().into()
}

fn line(text: &mut String, depth: usize, content: std::fmt::Arguments) {
    write!(text, "\n{:depth$}{content}", "").ok();
    text.truncate(text.trim_end_matches(' ').len());
}

fn section(text: &mut String, name: &str, value: &Value) {
    line(text, 0, format_args!("{name}:"));
    let flat = |value: &Value| value.as_object().map_or_else(|| inline(value), |fields| pairs(fields.iter()));
    match value {
        Value::Array(lines) if name == "diff" => lines.iter().for_each(|each| verbatim(text, each)),
        Value::Array(items) => items.iter().for_each(|item| line(text, 1, format_args!("{}", flat(item)))),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| line(text, 1, format_args!("{}: {}", word(key), flat(value))))
        }
        other => verbatim(text, other),
    }
}

fn verbatim(text: &mut String, value: &Value) {
    let rows = value.as_str().unwrap_or_default().lines();
    rows.for_each(|row| line(text, 1, format_args!("{}", row.replace(char::is_control, " "))));
}

/// Snapshot entries, under their parents' paths so that none is spelt twice.
fn by_parent(text: &mut String, nodes: &Fields) {
    let mut parents: Vec<(&str, Vec<(&str, &Value)>)> = Vec::new();
    for node in nodes.values() {
        let path = node["path"].as_str().unwrap_or_default();
        let (parent, name) =
            path.rfind('/').filter(|_| path != "/").map_or(("/", path), |slash| path.split_at(slash + 1));
        match parents.iter_mut().find(|(known, _)| *known == parent) {
            Some((_, members)) => members.push((name, node)),
            None => parents.push((parent, vec![(name, node)])),
        }
    }
    for (parent, members) in parents {
        let class = &members[0].1["class"];
        let shared = members.len() > 1 && members.iter().all(|(_, node)| node["class"] == *class);
        line(
            text,
            0,
            format_args!(
                "{} {}",
                word(parent),
                if shared { format!("(each {})", inline(class)) } else { String::new() }
            ),
        );
        members
            .into_iter()
            .for_each(|(name, node)| line(text, 1, format_args!("{} {}", word(name), facts(node, !shared))));
    }
}

fn branch(text: &mut String, node: &Value, depth: usize) {
    let name = node.get("path").filter(|_| depth == 0).unwrap_or(&node["name"]);
    line(text, depth, format_args!("{} {}", word(name.as_str().unwrap_or_default()), facts(node, true)));
    node["children"].as_array().into_iter().flatten().for_each(|child| branch(text, child, depth + 1));
}

fn facts(node: &Value, with_class: bool) -> String {
    let facts = node.as_object().into_iter().flatten().filter_map(|(name, value)| match (name.as_str(), value) {
        ("name" | "path", _) => None,
        ("children", Value::Array(children)) if children.iter().all(Value::is_object) => None,
        ("class", class) => class.as_str().filter(|_| with_class).map(String::from),
        ("state", Value::Object(variables)) => Some(format!("| {}", pairs(variables.iter()))),
        ("velocity" | "rotation_deg" | "scale" | "rect", Value::Array(_)) => {
            Some(format!("{name}={}", inline(value).trim_matches(['[', ']'])))
        }
        ("global_position", position) => Some(format!("@{}", inline(position).trim_matches(['[', ']']))),
        _ => Some(format!("{}={}", word(name), inline(value))),
    });
    // Script variables come last, after a bar.
    let mut facts: Vec<String> = facts.collect();
    facts.sort_by_key(|fact| fact.starts_with('|'));
    facts.join(" ")
}

fn pairs<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> String {
    fields.map(|(name, value)| format!("{}={}", word(name), inline(value))).collect::<Vec<_>>().join(" ")
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) if serde_json::from_str::<Value>(text).is_err() => word(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => format!("{{{}}}", pairs(fields.iter())),
        other => other.to_string(),
    }
}

/// Quoted unless it could not be taken for anything but one word.
fn word(text: &str) -> String {
    let plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_./@:-…#".contains(c));
    if plain { text.into() } else { Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_diff_is_shown_line_by_line() {
        let reply = stage_model::fields! { "written": true, "diff": ["[node name=\"A\"]", "+text = \"a\nb\u{1b}c\""] };
        assert_eq!(super::outline(&reply), "written=true\ndiff:\n [node name=\"A\"]\n +text = \"a\n b c\"");
    }
}
