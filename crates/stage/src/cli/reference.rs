//! The tool reference, written from the registry. A test keeps the copy in the docs current.

use crate::parameters::schema;
use crate::tools::Tool;
use serde_json::Value;
use stage_wire::tools::Effect;
use std::fmt::Write;

pub fn markdown(tools: &[Tool]) -> String {
    let mut page = String::from(
        "# Tool reference\n\nWritten by `cargo xtask docs` from the tools themselves. Each is an MCP tool and a command: \
         `stage TOOL '{json}'`, or with flags, as in `stage scene_tree --action find --find-by group --find-value enemies`. \
         [Conventions](conventions.md) holds what they share.\n",
    );
    for tool in tools {
        let read_only = match tool.about.effect {
            Effect::Reads => "offered".into(),
            Effect::Changes { except: [], .. } => "absent".into(),
            Effect::Changes { except, .. } => format!("only `{}`", except.join("`, `")),
        };
        write!(
            page,
            "\n## {}\n\n{}\n\nUnder `--read-only`: {read_only}.\n\n| Parameter | Type | Notes |\n|---|---|---|\n",
            tool.about.name, tool.about.description
        )
        .ok();
        rows(&mut page, "", &tool.schema(false).into());
    }
    page.trim_end().into()
}

fn rows(page: &mut String, prefix: &str, schema: &Value) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let required = schema["required"].as_array().is_some_and(|required| required.iter().any(|other| other == name));
        let (mark, notes) = (if required { ", required" } else { "" }, schema::help(property).replace('|', "\\|"));
        writeln!(page, "| `{prefix}{name}` | {}{mark} | {notes} |", type_name(property)).ok();
        rows(page, &format!("{name}[]."), &property["items"]);
    }
}

fn type_name(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema.get("items")) {
        (Some(choices), _) => {
            choices.iter().filter_map(Value::as_str).map(|choice| format!("`{choice}`")).collect::<Vec<_>>().join(" ")
        }
        (_, Some(items)) => format!("list of {}", type_name(items)),
        _ => schema["type"].as_str().unwrap_or_default().into(),
    }
}
