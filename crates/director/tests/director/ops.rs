use serde_json::json;

use crate::support::{LEVEL, Project};

#[test]
fn ops_that_share_a_parameter_agree_on_its_schema() {
    let advertised: serde_json::Map<_, _> = stage_director::op_parameters().collect();
    for (name, schema) in stage_director::op_parameters() {
        assert_eq!(advertised[&name], schema, "{name}");
    }
}

#[test]
fn a_missing_or_mistyped_argument_is_named_with_its_op() {
    let project = Project::new();
    for (op, cause) in [
        (json!({"op": "node_rename", "node": ".", "name": null}), "ops[0] node_rename: `name` is missing"),
        (json!({"op": "node_add", "type": "Node", "index": "last"}), "ops[0] node_add: `index`: expected"),
        (json!({"op": "node_add", "type": [1]}), "ops[0] node_add: `type`: expected"),
        (json!({"op": "groups_set", "node": ".", "add": [""]}), "`add` must be a list of names"),
        (json!({"op": "script_set", "node": "."}), "`script` is missing; give its path"),
        (json!({"op": "project_set", "input": 1}), "ops[0] project_set: `input`: expected an object"),
    ] {
        project.refuses(LEVEL, op, cause);
    }
}
