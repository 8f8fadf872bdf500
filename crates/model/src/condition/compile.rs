//! Takes Stage's own functions out of a CEL expression, leaving variables in their place.

use super::Operand;
use super::operators::replacement;
use crate::{Doing, Failure, Result, refuse, suggest};
use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};
use cel::parser::Parser;

const MAX_CHARACTERS: usize = 1000;
const MAX_NESTING: u16 = 24;
const PARSER_STACK_BYTES: usize = 64 << 20;
const FUNCTIONS: [&str; 9] = ["node", "distance", "count", "exists", "emitted", "abs", "min", "max", "size"];
const METHODS: [&str; 5] = ["contains", "startsWith", "endsWith", "size", "length"];
const COMPARISONS: [&str; 3] = [operators::EQUALS, operators::NOT_EQUALS, operators::IN];
const EXAMPLE: &str = r#"Example: node("Player").on_floor && distance("Player", "Coin") < 2 || !exists("Boss")"#;

pub struct Compiled {
    pub expression: IdedExpr,
    pub operands: Vec<Operand>,
    pub references: Vec<String>,
}

/// On a thread of its own, since the parser needs more stack than a caller may have.
pub fn compile(source: &str) -> Result<Compiled> {
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, || parse(source));
        parser.doing("read the condition")?.join().unwrap_or_else(|_| refuse!("Bad condition. {EXAMPLE}"))
    })
}

fn parse(source: &str) -> Result<Compiled> {
    let operator_run = source.split(|c: char| !"!- ".contains(c)).map(|run| run.trim().len()).max().unwrap_or(0);
    if source.len() > MAX_CHARACTERS || operator_run > usize::from(MAX_NESTING) {
        refuse!("A condition has at most {MAX_CHARACTERS} characters and {MAX_NESTING} levels.");
    }
    let mut expression = Parser::new().max_recursion_depth(MAX_NESTING).parse(source).map_err(|errors| {
        let (column, cause) = errors
            .errors
            .first()
            .map_or((0, ""), |error| (error.pos.1, error.msg.split(" expecting").next().unwrap_or_default()));
        if cause.contains("ecursion") {
            return Failure::wrong_call(format!("A condition has at most {MAX_NESTING} levels."));
        }
        Failure::wrong_call(format!("Bad condition at column {column}: {cause}. {EXAMPLE}"))
    })?;
    let mut lifted = Lifted::default();
    lifted.lift(&mut expression.expr, 0)?;
    Ok(Compiled { expression, operands: lifted.operands, references: lifted.references })
}

#[derive(Default)]
struct Lifted {
    operands: Vec<Operand>,
    references: Vec<String>,
}

fn place_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Lifted {
    fn lift(&mut self, expr: &mut Expr, depth: u16) -> Result<()> {
        if depth > MAX_NESTING {
            refuse!("A condition has at most {MAX_NESTING} levels.");
        }
        if let Some(operand) = self.operand(expr)? {
            if matches!(&operand, Operand::Property(_, path) if path.is_empty()) {
                refuse!("node(…) needs a property. {EXAMPLE}");
            }
            *expr = Expr::Ident(format!("v{}", place_of(&mut self.operands, operand)));
            return Ok(());
        }
        match expr {
            Expr::Literal(_) => {}
            Expr::List(list) => {
                list.elements.iter_mut().try_for_each(|element| self.lift(&mut element.expr, depth + 1))?
            }
            Expr::Call(call) => {
                let known: &[&str] = if call.target.is_some() { &METHODS } else { &FUNCTIONS };
                if call.func_name.starts_with(char::is_alphabetic) && !known.contains(&call.func_name.as_str()) {
                    refuse!(
                        "{} Conditions read properties, and call no methods of nodes; emitted(node, signal) waits for a signal.",
                        suggest::unknown("function", &call.func_name, known.iter().copied())
                    );
                }
                let compared = if COMPARISONS.contains(&call.func_name.as_str()) {
                    self.property_among(&call.args)?
                } else {
                    None
                };
                for part in call.target.iter_mut().map(|target| &mut **target).chain(&mut call.args) {
                    self.lift(&mut part.expr, depth + 1)?;
                    compared.iter().for_each(|(node, path)| self.lift_names(&mut part.expr, *node, path));
                }
                if let Some(name) = replacement(&call.func_name).filter(|_| call.target.is_none()) {
                    call.func_name = name.into();
                }
            }
            Expr::Select(select) => self.lift(&mut select.operand.expr, depth + 1)?,
            Expr::Ident(name) => {
                refuse!("Unknown name {name:?} in the condition. Text and an enum's names go in quotes. {EXAMPLE}")
            }
            _ => refuse!("Conditions have no maps and no loops. {EXAMPLE}"),
        }
        Ok(())
    }

    fn property_among(&mut self, sides: &[IdedExpr]) -> Result<Option<(usize, Vec<String>)>> {
        for side in sides {
            if let Some(Operand::Property(node, path)) = self.operand(&side.expr)? {
                return Ok(Some((node, path)));
            }
        }
        Ok(None)
    }

    /// Text that is compared with this property, alone or in a list.
    fn lift_names(&mut self, expr: &mut Expr, node: usize, path: &[String]) {
        match expr {
            Expr::Literal(LiteralValue::String(text)) => {
                let name = Operand::Name(node, path.to_vec(), text.inner().into());
                *expr = Expr::Ident(format!("v{}", place_of(&mut self.operands, name)));
            }
            Expr::List(list) => list.elements.iter_mut().for_each(|item| self.lift_names(&mut item.expr, node, path)),
            _ => {}
        }
    }

    fn operand(&mut self, expr: &Expr) -> Result<Option<Operand>> {
        let (owner, member) = match expr {
            Expr::Ident(name) if name == "frame" => return Ok(Some(Operand::Frame)),
            Expr::Select(select) => (&*select.operand, select.field.clone()),
            Expr::Call(call) => match (&call.target, call.func_name.as_str(), &call.args[..]) {
                // As GDScript's `is_on_floor()`, `size()` and `length()`.
                (Some(target), name, []) if name.starts_with("is_on_") => (&**target, name["is_".len()..].into()),
                (Some(target), name @ ("size" | "length"), []) => (&**target, name.into()),
                (None, operators::INDEX, [owner, IdedExpr { expr: Expr::Literal(key), .. }]) => match key {
                    LiteralValue::Int(index) => (owner, index.inner().to_string()),
                    LiteralValue::String(key) => (owner, key.inner().into()),
                    _ => return Ok(None),
                },
                (None, name @ ("node" | "distance" | "count" | "exists" | "emitted"), args) => {
                    return self.function(name, args).map(Some);
                }
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(match self.operand(&owner.expr)? {
            Some(Operand::Property(node, mut path)) => {
                path.push(member);
                Some(Operand::Property(node, path))
            }
            _ => None,
        })
    }

    fn function(&mut self, name: &str, args: &[IdedExpr]) -> Result<Operand> {
        let texts = args.iter().map(|arg| match &arg.expr {
            Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
            _ => None,
        });
        let mut node = |reference: &str| place_of(&mut self.references, reference.into());
        Ok(match (name, texts.collect::<Option<Vec<_>>>().as_deref()) {
            ("node", Some([reference])) => Operand::Property(node(reference), Vec::new()),
            ("exists", Some([reference])) => Operand::Exists(node(reference)),
            ("count", Some([group])) => Operand::Count(group.to_string()),
            ("distance", Some([a, b])) => Operand::Distance(node(a), node(b)),
            ("emitted", Some([reference, signal])) => Operand::Emitted(node(reference), signal.to_string()),
            ("distance" | "emitted", _) => refuse!("{name}() takes two quoted names. {EXAMPLE}"),
            _ => refuse!("{name}() takes one quoted name. {EXAMPLE}"),
        })
    }
}
