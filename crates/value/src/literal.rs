//! Reads Godot's text for a value, of which JSON is a subset.

use crate::convert::coerce;
use crate::{Error, Kind, Object, Role, Type, Value};

const MAX_DEPTH: usize = 64;

/// Reads one whole literal, as in a scene file or from `var_to_str`.
pub fn parse(text: &str) -> Result<Value, Error> {
    Reader { rest: text, depth: 0, is_exact: false }.whole()
}

/// The value that `text` spells as JSON or Godot would, with none of what [`parse`] forgives: `007`, `+7`, `nil`,
/// `(1, 2)`, blanks around it, a comment, a last comma, or more digits than an integer holds.
pub(crate) fn parse_exact(text: &str) -> Option<Value> {
    (text.trim() == text).then(|| Reader { rest: text, depth: 0, is_exact: true }.whole().ok())?
}

fn is_exact_number(word: &str, number: &Value) -> bool {
    let is_json = word.parse::<serde_json::Number>().is_ok();
    matches!(word, "inf" | "-inf" | "nan") || is_json && (number.as_i64().is_some() || word.contains(['.', 'e', 'E']))
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
    is_exact: bool,
}

impl<'a> Reader<'a> {
    fn whole(mut self) -> Result<Value, Error> {
        let value = self.value()?;
        if self.peek().is_some() { Err(self.expected("the end")) } else { Ok(value) }
    }

    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            if self.is_exact || !self.rest.starts_with(';') {
                return self.rest.chars().next();
            }
            self.take_while(|c| c != '\n');
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        if found {
            self.rest = &self.rest[1..];
        }
        found
    }

    fn need(&mut self, wanted: char) -> Result<(), Error> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(&format!("`{wanted}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.chars().take(20).collect::<String>().as_str() {
            "" => Error(format!("expected {what}, but the text ends")),
            found => Error(format!("expected {what} at `{found}`")),
        }
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> &'a str {
        self.peek();
        self.take_while(|c| c.is_ascii_alphanumeric() || "_+-.".contains(c))
    }

    fn list<T>(&mut self, close: char, item: impl Fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error(format!("the value is nested more than {MAX_DEPTH} deep")));
        }
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(',') {
                self.need(close)?;
                break;
            }
            if self.is_exact && self.peek() == Some(close) {
                return Err(self.expected("a value"));
            }
        }
        self.depth -= 1;
        Ok(items)
    }

    fn entry(&mut self) -> Result<(Value, Value), Error> {
        let key = self.value()?;
        self.need(':')?;
        Ok((key, self.value()?))
    }

    fn value(&mut self) -> Result<Value, Error> {
        if self.eat('[') {
            Ok(Value::array(self.list(']', Self::value)?))
        } else if !self.is_exact && self.eat('(') {
            // How Godot prints a vector.
            Ok(Value::array(self.list(')', Self::value)?))
        } else if self.eat('{') {
            Ok(Value::dictionary(self.list('}', Self::entry)?))
        } else if self.eat('&') {
            self.string().map(Value::StringName)
        } else if self.eat('^') {
            self.string().map(Value::NodePath)
        } else if self.peek() == Some('"') {
            self.string().map(Value::String)
        } else {
            self.named()
        }
    }

    fn string(&mut self) -> Result<String, Error> {
        self.need('"')?;
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| c != '"' && c != '\\'));
            let mut chars = self.rest.chars();
            if chars.next().ok_or_else(|| self.expected("a closing quote"))? == '"' {
                self.rest = chars.as_str();
                return Ok(text);
            }
            let escaped = chars.next().ok_or_else(|| self.expected("a closing quote"))?;
            self.rest = chars.as_str();
            text.push(match escaped {
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => self.code_point(4)?,
                'U' => self.code_point(6)?,
                other if self.is_exact && !"\"\\/'".contains(other) => return Err(self.expected("an escape")),
                other => other,
            });
        }
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let (hex, rest) = self.rest.split_at_checked(digits)?;
        self.rest = rest;
        u32::from_str_radix(hex, 16).ok()
    }

    fn code_point(&mut self, digits: usize) -> Result<char, Error> {
        let found = self.hex(digits).and_then(|code| {
            char::from_u32(code).or_else(|| {
                self.rest = self.rest.strip_prefix("\\u")?;
                char::decode_utf16([u16::try_from(code).ok()?, self.hex(4)? as u16]).next()?.ok()
            })
        });
        found.ok_or_else(|| self.expected("a Unicode escape"))
    }

    /// A keyword, a number or a constructor.
    fn named(&mut self) -> Result<Value, Error> {
        let start = self.rest;
        let word = self.word();
        match word {
            "null" => return Ok(Value::Nil),
            "nil" if !self.is_exact => return Ok(Value::Nil),
            "true" => return Ok(Value::Bool(true)),
            "false" => return Ok(Value::Bool(false)),
            "inf_neg" => return Ok(Value::Float(f64::NEG_INFINITY)),
            "Array" | "Dictionary" if self.eat('[') => return self.typed_container(),
            _ => {}
        }
        if let Ok(number) = word.parse().map(Value::Int).or_else(|_| word.parse().map(Value::Float))
            && (!self.is_exact || is_exact_number(word, &number))
        {
            return Ok(number);
        }
        if word.is_empty() || !self.eat('(') {
            self.rest = start;
            return Err(self.expected("a value"));
        }
        if word == "Object" {
            let class = self.word().to_owned();
            self.eat(',');
            let entries = self.list(')', Self::entry)?;
            let properties =
                entries.iter().map(|(k, v)| (k.as_str().unwrap_or_default().into(), v.to_json())).collect();
            return Ok(Value::Object { classes: String::new(), object: Object::Inline { class, properties } });
        }
        // Nothing but a number can be meant by the `.5` of `Vector2(.5, 1)`.
        let was_exact = std::mem::replace(&mut self.is_exact, false);
        let arguments = self.list(')', Self::value)?;
        self.is_exact = was_exact;
        construct(word, arguments)
    }

    fn typed_container(&mut self) -> Result<Value, Error> {
        let mut types = self.list(']', Self::type_name)?.into_iter();
        let mut next_type = || types.next().unwrap_or(Type::Any);
        self.need('(')?;
        match self.list(')', Self::value)?.pop() {
            Some(Value::Array { items, .. }) => Ok(Value::Array { element: next_type(), items }),
            Some(Value::Dictionary { entries, .. }) => {
                Ok(Value::Dictionary { types: Box::new((next_type(), next_type())), entries })
            }
            _ => Err(self.expected("an array or a dictionary")),
        }
    }

    fn type_name(&mut self) -> Result<Type, Error> {
        let mut name = self.word().to_owned();
        if self.eat('(') {
            name = Value::Call(name, self.list(')', Self::value)?).to_string();
        }
        Ok(match Kind::from_name(&name) {
            Some(kind) => Type::of(kind),
            None if name == "Variant" => Type::Any,
            None => Type::Object { role: Role::Unknown, classes: name },
        })
    }
}

fn construct(name: &str, arguments: Vec<Value>) -> Result<Value, Error> {
    let kind = Kind::from_name(name).unwrap_or(Kind::Nil);
    match (kind, arguments.as_slice()) {
        (Kind::NodePath | Kind::StringName, []) => coerce(&Value::String(String::new()), &Type::Plain(kind)),
        (Kind::NodePath | Kind::StringName | Kind::Color, [only]) => coerce(only, &Type::Plain(kind)),
        // Large byte arrays are saved in base64, which only a conversion needs to look into.
        (Kind::PackedByteArray, [Value::String(_)]) => Ok(Value::Call(name.into(), arguments)),
        (_, [list @ Value::Array { .. }]) if kind.element().is_some() => coerce(list, &Type::Plain(kind)),
        _ if kind.width() > 1 || kind.element().is_some() => coerce(&Value::array(arguments), &Type::Plain(kind)),
        (_, [Value::String(path)]) if matches!(name, "Resource" | "load" | "preload") => {
            Ok(Value::Object { classes: String::new(), object: Object::Path(path.clone()) })
        }
        _ => Ok(Value::Call(name.into(), arguments)),
    }
}
