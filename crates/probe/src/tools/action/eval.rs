//! Runs GDScript as if it were a method of a node.

use crate::engine::logger::withholding_errors;
use crate::engine::properties::{of_object, with_bases};
use crate::runtime::Game;
use godot::classes::{ClassDb, Engine, EngineDebugger, GDScript};
use godot::prelude::*;
use stage_model::log::Message;
use stage_model::{Failure, Result, fail};
use stage_probe_core::rewriting::{Names, body, references};
use std::cell::{Cell, RefCell};

const TEMPLATE: &str = include_str!("eval.gd");

thread_local! {
    /// The engine's cache keeps every script that was ever compiled, so one that nothing else holds is used again.
    static SPARE: Cell<Option<InstanceId>> = const { Cell::new(None) };
    /// Those of the last code.
    static WRITTEN_LINES: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

pub fn eval(game: &Game, base: Gd<Node>, code: &str) -> Result<Variant> {
    let names = Names { is_member: &members_of(base.clone()), is_type: &is_type };
    let body = body(code, &names, EngineDebugger::singleton().is_active())?;
    WRITTEN_LINES.set(body.written_lines);
    let source = TEMPLATE
        .replace("_self: Node", &format!("_self: {}", base.get_class()))
        .replace("\treturn \"CODE\"", &body.text);
    let mut script = SPARE.take().and_then(|id| Gd::try_from_instance_id(id).ok()).unwrap_or_else(GDScript::new_gd);
    script.set_source_code(&source);
    let (status, errors) = compile(&script);
    if status != godot::global::Error::OK {
        SPARE.set(Some(script.instance_id()));
        fail!("{}", errors.first().map_or("The code does not compile.".into(), |error| in_own_lines(error).sentence()));
    }
    let holders = script.get_reference_count();
    let helper = script.call("new", &[]).to();
    let value = run(game, helper, base, code);
    // A lambda of the code may live on in the game.
    SPARE.set((script.get_reference_count() == holders).then(|| script.instance_id()));
    value
}

fn members_of(node: Gd<Node>) -> impl Fn(&str) -> bool {
    let (properties, class) = (of_object(&node.clone().upcast()), StringName::from(&node.get_class()));
    let constants: Vec<_> = with_bases(node.get_script()).map(|script| script.get_script_constant_map()).collect();
    move |name| {
        node.has_method(name)
            || node.has_signal(name)
            || constants.iter().any(|constants| constants.contains_key(name))
            || ClassDb::singleton().class_has_integer_constant(&class, name)
            || properties.iter().any(|property| property.name == name)
    }
}

fn is_type(name: &str) -> bool {
    stage_value::Kind::from_name(name).is_some()
        || (ClassDb::singleton().class_exists(name) && !Engine::singleton().has_singleton(name))
}

fn run(game: &Game, mut helper: Gd<RefCounted>, base: Gd<Node>, code: &str) -> Result<Variant> {
    let mut known = VarDictionary::new();
    for reference in references(code) {
        if let Ok(id) = game.index.frame().resolve(&reference) {
            known.set(&reference.to_variant(), &game.index.node(id).to_variant());
        }
    }
    let value = helper
        .try_call("_run", &[base.to_variant(), known.to_variant()])
        .map_err(|error| Failure::new(error.to_string()))?;
    // A lambda that the game calls later is the game's own code by then.
    helper.set("_is_timed", &false.to_variant());
    if helper.get("_ran_out").booleanize() {
        fail!("A loop was stopped after a second, since the game waits for it. What it had done stays done.");
    }
    Ok(value)
}

/// Under the editor's debugger, a parse error on the main thread would halt the game.
fn compile(script: &Gd<GDScript>) -> (godot::global::Error, Vec<Message>) {
    let id = script.instance_id();
    let reload = move || withholding_errors(|| Gd::<GDScript>::from_instance_id(id).reload());
    if EngineDebugger::singleton().is_active() {
        std::thread::spawn(reload).join().unwrap_or((godot::global::Error::FAILED, Vec::new()))
    } else {
        reload()
    }
}

/// An error in the helper, at the line of the code as it was written.
pub fn in_own_lines(error: &Message) -> Message {
    let before = TEMPLATE.lines().position(|line| line.contains("\"CODE\"")).unwrap_or(0) as u32;
    match error.file.starts_with("gdscript://") || error.file.is_empty() && error.line > 0 {
        true if error.line > before => {
            let line = WRITTEN_LINES.with_borrow(|lines| lines.get((error.line - before) as usize - 1).copied());
            Message { file: "code".into(), line: line.unwrap_or(error.line - before), ..error.clone() }
        }
        true => Message { file: String::new(), ..error.clone() },
        false => error.clone(),
    }
}
