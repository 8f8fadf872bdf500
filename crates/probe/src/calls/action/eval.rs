//! Runs GDScript as if it were a method of a node.
//!
//! A second script cannot be attached to a node, so the code runs in a helper object, with the node's own names
//! rewritten to go through `_self`.

use crate::game::Game;
use crate::logger::withholding_errors;
use godot::classes::{ClassDb, Engine, EngineDebugger, GDScript};
use godot::prelude::*;
use regex_lite::Regex;
use stage_model::log::Message;
use stage_model::{Failure, Result, fail, refuse};
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::LazyLock;

const TEMPLATE: &str = include_str!("eval.gd");
const MAX_CODE_BYTES: usize = 1 << 16;
/// Godot's compiler recurses once for each, and ends the game when its stack does.
const MAX_CHAIN: usize = 1000;
const WORD_OPERATORS: [&str; 8] = ["and", "or", "not", "if", "in", "is", "as", "func"];
const STATEMENTS: [&str; 12] =
    ["var", "const", "return", "if", "for", "while", "match", "pass", "assert", "seed", "randomize", "breakpoint"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let text = r#""""(?s:.*?)"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
    Regex::new(&format!(r#"\$(?:{text}|[\w%/]+)|{text}|#.*|[\w\x{{80}}-\x{{10ffff}}]+|[=!<>]=|(?s:.)"#))
        .expect("a valid pattern")
});

thread_local! {
    /// The engine's cache keeps every script that was ever compiled, so one that nothing else holds is used again.
    static SPARE: Cell<Option<InstanceId>> = const { Cell::new(None) };
}

pub fn eval(game: &Game, base: Gd<Node>, code: &str) -> Result<Variant> {
    let source = TEMPLATE
        .replace("_self: Node", &format!("_self: {}", base.get_class()))
        .replace("\treturn \"CODE\"", &body(&base, code)?);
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

fn run(game: &Game, mut helper: Gd<RefCounted>, base: Gd<Node>, code: &str) -> Result<Variant> {
    let mut known = VarDictionary::new();
    for reference in references(code) {
        if let Ok(id) = game.index.frame.resolve(&reference) {
            known.set(&reference.to_variant(), &game.index.node(id).to_variant());
        }
    }
    let value = helper
        .try_call("_run", &[base.to_variant(), known.to_variant()])
        .map_err(|error| Failure::new(error.to_string()))?;
    if helper.get("_ran_out").booleanize() {
        fail!("A while loop was stopped after a second, since the game waits for it. What it had done stays done.");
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

/// The arguments of the code's `node("…")` calls.
fn references(code: &str) -> impl Iterator<Item = String> {
    let tokens: Vec<&str> =
        TOKEN.find_iter(code).map(|token| token.as_str()).filter(|token| !token.trim().is_empty()).collect();
    let quoted = tokens
        .windows(3)
        .filter(|call| call[..2] == ["node", "("] && call[2].len() >= 2 && call[2].starts_with(['"', '\'']));
    quoted.map(|call| call[2][1..call[2].len() - 1].replace("\\\"", "\"")).collect::<Vec<_>>().into_iter()
}

/// An error in the helper, at the line of the code as it was written.
pub fn in_own_lines(error: &Message) -> Message {
    let before = TEMPLATE.lines().position(|line| line.contains("\"CODE\"")).unwrap_or(0) as u32;
    match error.file.starts_with("gdscript://") || error.file.is_empty() && error.line > 0 {
        true if error.line > before => Message { file: "code".into(), line: error.line - before, ..error.clone() },
        true => Message { file: String::new(), ..error.clone() },
        false => error.clone(),
    }
}

fn body(base: &Gd<Node>, code: &str) -> Result<String> {
    if code.len() > MAX_CODE_BYTES {
        refuse!("`code` has at most {} KB. Put longer code in a script, and call that.", MAX_CODE_BYTES >> 10);
    }
    let code = code.replace("\r\n", "\n");
    let tokens: Vec<&str> = TOKEN.find_iter(code.trim_end()).map(|token| token.as_str()).collect();
    if longest_chain(&tokens) > MAX_CHAIN {
        refuse!("`code` chains or nests more than {MAX_CHAIN} operators, brackets or elifs. Split it up.");
    }
    if tokens.contains(&"await") {
        refuse!("eval cannot await: the game stands still while it runs. Use play, with `until`.");
    }
    let words: Vec<&str> =
        tokens.iter().copied().filter(|token| !token.trim().is_empty() && !token.starts_with('#')).collect();
    let (locals, properties) = (locals(&words), crate::properties::declared(base.get_property_list()));
    let is_member = |name: &str| {
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
        is_name
            && !locals.contains(name)
            && (base.has_method(name)
                || base.has_signal(name)
                || properties.iter().any(|property| property.name == name))
    };
    let (mut text, mut previous, mut depth, mut in_while, mut is_expression) = (String::new(), "", 0, None, true);
    for token in tokens.iter().copied().skip_while(|token| token.trim().is_empty()) {
        depth += i32::from(["(", "[", "{"].contains(&token)) - i32::from([")", "]", "}"].contains(&token));
        is_expression &= depth > 0 || !["=", ";", "\n"].contains(&token);
        match token {
            "self" if previous != "." => text += "_self",
            "while" => {
                in_while = Some(depth);
                text += "while _in_time() and (";
            }
            ":" if in_while.take_if(|start| *start == depth).is_some() => text += "):",
            "\n" => text += "\n\t",
            _ if token.len() > 1 && token.starts_with('$') => {
                text += &format!("_self.get_node(\"{}\")", token[1..].trim_matches(['"', '\'']))
            }
            _ if previous != "." && is_member(token) => text += &format!("_self.{token}"),
            _ if token.starts_with('#') => {}
            _ => text += token,
        }
        previous = if token.trim().is_empty() { previous } else { token };
    }
    if code.contains("\n ") {
        // GDScript takes tabs or spaces, and never both.
        let width = text
            .lines()
            .map(|line| line.trim_start_matches('\t'))
            .map(|line| line.len() - line.trim_start_matches(' ').len())
            .filter(|width| *width > 0)
            .min()
            .unwrap_or(1);
        let retabbed = text.split("\n\t").map(|line| {
            let content = line.trim_start_matches(' ');
            "\t".repeat((line.len() - content.len()).div_ceil(width)) + content
        });
        text = retabbed.collect::<Vec<_>>().join("\n\t");
    }
    if is_expression && EngineDebugger::singleton().is_active() {
        text = through_callable(&text).unwrap_or(text);
    }
    let first = words.first().copied().unwrap_or("pass");
    let gives_nothing = STATEMENTS.contains(&first)
        || ((first.starts_with("print") || first.starts_with("push_")) && !is_member(first));
    // With `await`, the compiler lets a call that returns nothing stand as a value.
    Ok(if is_expression && !gives_nothing {
        format!("\treturn await ({text})")
    } else {
        format!("\t{text}\n\treturn null")
    })
}

/// No less than the depth of the code's syntax tree.
fn longest_chain(tokens: &[&str]) -> usize {
    // The chain in the present item or statement, and the longest before it; and the same for each open bracket.
    let (mut chain, mut longest, mut outer, mut previous) = (0, 0, Vec::new(), "");
    for &token in tokens {
        match token {
            "(" | "[" | "{" => outer.push((std::mem::take(&mut chain) + 1, std::mem::take(&mut longest))),
            ")" | "]" | "}" => {
                let (before, longest_before) = outer.pop().unwrap_or_default();
                (chain, longest) = (before + chain.max(longest), longest_before);
            }
            "," => longest = longest.max(std::mem::take(&mut chain)),
            "\n" if outer.is_empty() && previous != "\\" => longest = longest.max(std::mem::take(&mut chain)),
            _ => {
                chain += usize::from(token.chars().all(|c| c.is_ascii_punctuation()) || WORD_OPERATORS.contains(&token))
            }
        }
        previous = token;
    }
    let unclosed: usize = outer.iter().map(|(chain, longest)| chain + longest).sum();
    chain.max(longest) + unclosed + tokens.iter().filter(|token| **token == "elif").count()
}

/// `a.b(c)` as a call of a callable. Asking a method that returns nothing for its value is an error that can be passed
/// over, except that a debugger halts on it; a callable is not held to that.
fn through_callable(expression: &str) -> Option<String> {
    let (mut depth, mut last_call) = (0, None);
    for token in TOKEN.find_iter(expression) {
        match token.as_str() {
            "(" if depth == 0 => (depth, last_call) = (1, Some(token.start())),
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            // With an operator, the value is needed anyway.
            other if depth == 0 && !other.starts_with(|c: char| c.is_alphanumeric() || "_.\"'".contains(c)) => {
                return None;
            }
            _ => {}
        }
    }
    let (callee, arguments) = expression.split_at(last_call.filter(|_| expression.ends_with(')'))?);
    let (receiver, method) = callee.rsplit_once('.')?;
    let is_type = stage_value::Kind::from_name(receiver).is_some()
        || (ClassDb::singleton().class_exists(receiver) && !Engine::singleton().has_singleton(receiver));
    (!is_type).then(|| format!("Callable.create({receiver}, &\"{method}\").call{arguments}"))
}

/// The names that the code declares, which hide the node's.
fn locals<'a>(words: &[&'a str]) -> HashSet<&'a str> {
    let (mut locals, mut in_parameters) = (HashSet::new(), false);
    for pair in words.windows(2) {
        in_parameters = (in_parameters || pair[0] == "func") && pair[0] != ")";
        if ["var", "const", "for", "func"].contains(&pair[0]) || (in_parameters && ["(", ","].contains(&pair[0])) {
            locals.insert(pair[1]);
        }
    }
    locals
}
