//! Makes eval's code the body of a function.
//!
//! A second script cannot be attached to a node, so the code runs in a helper object, with the node's own names
//! rewritten to go through `_self`.

mod loops;

use loops::{Body, LOOP_BODY};
use regex_lite::Regex;
use stage_model::{Result, refuse};
use std::collections::HashSet;
use std::sync::LazyLock;

const MAX_CODE_BYTES: usize = 1 << 16;
/// Godot's compiler recurses once for each, and ends the game when its stack does.
const MAX_CHAIN: usize = 1000;
const CHAINING_WORDS: [&str; 8] = ["and", "or", "not", "if", "in", "is", "as", "func"];
/// After one of these comes a value, so `%` begins a unique name.
const OPERATOR_WORDS: [&str; 10] = ["return", "if", "elif", "else", "while", "match", "in", "and", "or", "not"];
const STATEMENTS: [&str; 12] =
    ["var", "const", "return", "if", "for", "while", "match", "pass", "assert", "seed", "randomize", "breakpoint"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let text = r#""""(?s:.*?)"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
    Regex::new(&format!(r#"\$(?:{text}|[\w%/]+)|{text}|#.*|[\w\x{{80}}-\x{{10ffff}}]+|[=!<>]=|(?s:.)"#))
        .expect("a valid pattern")
});

/// The arguments of the code's `node("…")` calls.
pub fn references(code: &str) -> impl Iterator<Item = String> {
    let tokens: Vec<&str> =
        TOKEN.find_iter(code).map(|token| token.as_str()).filter(|token| !token.trim().is_empty()).collect();
    let quoted = tokens
        .windows(3)
        .filter(|call| call[..2] == ["node", "("] && call[2].len() >= 2 && call[2].starts_with(['"', '\'']));
    quoted.map(|call| call[2][1..call[2].len() - 1].replace("\\\"", "\"")).collect::<Vec<_>>().into_iter()
}

/// What only the engine knows of the names in the code.
pub struct Names<'a> {
    /// Of the node that the code runs on.
    pub is_member: &'a dyn Fn(&str) -> bool,
    pub is_type: &'a dyn Fn(&str) -> bool,
}

pub fn body(code: &str, names: &Names, has_debugger: bool) -> Result<Body> {
    if code.len() > MAX_CODE_BYTES {
        refuse!("`code` has at most {} KB. Put longer code in a script, and call that.", MAX_CODE_BYTES >> 10);
    }
    let code = code.replace("\r\n", "\n");
    let tokens: Vec<&str> = TOKEN.find_iter(code.trim_end()).map(|token| token.as_str()).collect();
    if longest_chain(&tokens) > MAX_CHAIN {
        refuse!("`code` chains or nests more than {MAX_CHAIN} operators, brackets or elifs. Split it up.");
    }
    if code.contains(LOOP_BODY) {
        refuse!("`code` cannot hold a null character.");
    }
    if tokens.contains(&"await") {
        refuse!("eval cannot await: the game stands still while it runs. Use play, with `until`.");
    }
    let words: Vec<&str> =
        tokens.iter().copied().filter(|token| !token.trim().is_empty() && !token.starts_with('#')).collect();
    let locals = locals(&words);
    let is_member = |name: &str| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !locals.contains(name) && (names.is_member)(name)
    };
    let (mut text, mut previous, mut depth, mut in_loop, mut is_expression) = (String::new(), "", 0, None, true);
    let mut rest = tokens.iter().copied().skip_while(|token| token.trim().is_empty()).peekable();
    let (mut starts_line, mut in_for) = (true, false);
    while let Some(token) = rest.next() {
        // As in `{name = 1}`.
        let is_key = depth > 0 && ["{", ","].contains(&previous) && rest.clone().find(|next| *next != " ") == Some("=");
        let follows_value = (depth > 0 || !starts_line)
            && !OPERATOR_WORDS.contains(&previous)
            && previous.ends_with(|c: char| c.is_alphanumeric() || "_)]}\"'".contains(c));
        depth += i32::from(["(", "[", "{"].contains(&token)) - i32::from([")", "]", "}"].contains(&token));
        is_expression &= depth > 0 || !["=", ";", "\n"].contains(&token);
        match token {
            "self" if previous != "." => text += "_self",
            // In a `for`, a colon before `in` is that of the variable's type.
            "while" | "in" if token == "while" || std::mem::take(&mut in_for) => {
                in_loop = Some(depth);
                text += token;
            }
            "for" => {
                in_for = true;
                text += token;
            }
            ":" if in_loop.take_if(|start| *start == depth).is_some() => text.extend([':', LOOP_BODY]),
            "\n" => text += "\n\t",
            _ if token.len() > 1 && token.starts_with('$') => {
                text += &format!("_self.get_node(\"{}\")", token[1..].trim_matches(['"', '\'']))
            }
            "%" if !follows_value => {
                let mut path = String::from("%");
                while let Some(part) =
                    rest.next_if(|part| part.starts_with(|c: char| c.is_alphanumeric() || "_/\"'".contains(c)))
                {
                    path += part.trim_matches(['"', '\'']);
                }
                text += &format!("_self.get_node(\"{path}\")");
                (previous, starts_line) = (")", false);
                continue;
            }
            _ if previous != "." && !is_key && is_member(token) => text += &format!("_self.{token}"),
            _ if token.starts_with('#') => {}
            _ => text += token,
        }
        starts_line = token == "\n" || starts_line && token.trim().is_empty();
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
    if is_expression && has_debugger {
        text = through_callable(&text, names.is_type).unwrap_or(text);
    }
    let first = words.first().copied().unwrap_or("pass");
    let gives_nothing = STATEMENTS.contains(&first)
        || ((first.starts_with("print") || first.starts_with("push_")) && !is_member(first));
    // With `await`, the compiler lets a call that returns nothing stand as a value.
    Ok(loops::guarded(&if is_expression && !gives_nothing {
        format!("\treturn await ({text})")
    } else {
        format!("\t{text}\n\treturn null")
    }))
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
                chain += usize::from(token.chars().all(|c| c.is_ascii_punctuation()) || CHAINING_WORDS.contains(&token))
            }
        }
        previous = token;
    }
    let unclosed: usize = outer.iter().map(|(chain, longest)| chain + longest).sum();
    chain.max(longest) + unclosed + tokens.iter().filter(|token| **token == "elif").count()
}

/// `a.b(c)` as a call of a callable. Asking a method that returns nothing for its value is an error that can be passed
/// over, except that a debugger halts on it; a callable is not held to that.
fn through_callable(expression: &str, is_type: &dyn Fn(&str) -> bool) -> Option<String> {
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
    (!is_type(receiver)).then(|| format!("Callable.create({receiver}, &\"{method}\").call{arguments}"))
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
