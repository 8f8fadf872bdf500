//! A clip of version 2 gives the answers that the release which recorded it gave.

use crate::support::*;
use serde_json::{Value, json};

#[test]
fn a_rich_clip_of_version_2_answers_as_it_did() {
    let (folder, agent) = (repository().join("crates/stage/tests/stored"), Sandbox::new().agent());
    let mut differences = Vec::new();
    for line in std::fs::read_to_string(folder.join("version-2-rich.jsonl")).unwrap().lines() {
        let (tool, mut arguments, mut then): (String, Value, Value) = serde_json::from_str(line).unwrap();
        arguments["clip"] = json!(folder.join("version-2-rich.stageclip"));
        let mut now = agent.call(&tool, arguments.clone());
        // That release did not always say what it could not tell.
        let was_unsure = then.as_object_mut().unwrap().remove("unknown").is_some();
        let is_unsure = now.as_object_mut().unwrap().remove("unknown").is_some();
        if now != then || (was_unsure && !is_unsure) {
            differences.push(format!("{tool} {arguments}\n{then}\n{now}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}
