use stage_model::delta::Baseline;
use stage_probe_core::callers::Callers;
use stage_probe_core::cursors::{Cursors, Kept};
use stage_probe_core::project_scan;
use stage_probe_core::rewriting::{self, Names};

fn rewritten(code: &str, has_debugger: bool) -> stage_model::Result<String> {
    let names = Names { is_member: &|name| ["hp", "hurt"].contains(&name), is_type: &|name| name == "Vector2" };
    Ok(rewriting::body(code, &names, has_debugger)?.text)
}

#[test]
fn the_nodes_names_go_through_self_unless_they_are_text_keys_or_locals() {
    for (code, expected) in [
        ("hp + other.hp", "\treturn await (_self.hp + other.hp)"),
        ("{hp = 'hp'}", "\treturn await ({hp = 'hp'})"),
        ("var hp = 1", "\tvar hp = 1\n\treturn null"),
        ("hp % %Bar.value", "\treturn await (_self.hp % _self.get_node(\"%Bar\").value)"),
    ] {
        assert_eq!(rewritten(code, false).unwrap(), expected);
    }
}

#[test]
fn under_a_debugger_a_method_is_called_through_a_callable() {
    assert_eq!(rewritten("hurt(1)", true).unwrap(), "\treturn await (Callable.create(_self, &\"hurt\").call(1))");
    assert_eq!(rewritten("Vector2.from_angle(1)", true).unwrap(), "\treturn await (Vector2.from_angle(1))");
}

#[test]
fn a_loop_gets_a_way_out() {
    assert!(rewritten("while true: hp += 1", false).unwrap().contains("\t\tif _is_late(): break\n\t\t_self.hp += 1"));
}

#[test]
fn code_that_would_hang_or_crash_the_game_is_refused() {
    for (code, cause) in [("await hurt".into(), "await"), ("(".repeat(2000), "nests"), ("a".repeat(70_000), "KB")] {
        assert!(rewritten(&code, false).unwrap_err().message.contains(cause));
    }
}

#[test]
fn old_cursors_expire_and_those_of_another_run_are_dead() {
    let mut cursors = Cursors::default();
    let names: Vec<_> =
        (0..40).map(|_| cursors.keep(Kept { baseline: Baseline::default().into(), delta: None })).collect();
    drop(cursors.trim());
    assert!(cursors.baseline(&names[8]).is_ok());
    assert!(cursors.baseline(&names[7]).err().unwrap().message.contains("expired"));
    assert!(cursors.baseline("1234").err().unwrap().message.contains("dead"));
}

#[test]
fn callers_that_left_are_forgotten_and_one_that_stays_is_not() {
    let mut callers = Callers::default();
    for name in ["stays", "left"] {
        callers.connect(name);
        callers.get(name).baseline = Some(Baseline::default().into());
    }
    assert!(callers.disconnect("left"));
    for name in (0..100).map(|number| number.to_string()) {
        callers.connect(&name);
        callers.disconnect(&name);
    }
    assert!(callers.get("stays").baseline.is_some() && callers.get("left").baseline.is_none());
}

#[test]
fn a_scan_finds_groups_and_getters() {
    let project = tempfile::tempdir().unwrap();
    let script = "var speed: int: get = read_speed\n# var a: get = b\nfunc _ready(): add_to_group(&\"late\")";
    std::fs::write(project.path().join("a.gd"), script).unwrap();
    std::fs::write(project.path().join("a.tscn"), "[node name=\"A\" groups=[\"coins\", \"loot\"]]").unwrap();
    let scan = project_scan::scan(project.path(), Default::default());
    assert_eq!(Vec::from_iter(scan.groups), ["coins", "late", "loot"]);
    assert_eq!(Vec::from_iter(scan.getter_variables), ["speed"]);
}
