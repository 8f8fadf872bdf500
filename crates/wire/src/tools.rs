//! The tools that a running game answers: for each, its parameters and the words that describe it.
//!
//! A new one takes a [`GameTool`] in one of these files and a place in that file's `TOOLS`, and in the probe a handler
//! and the line that calls it. The MCP schema, the command and the reference follow.

pub mod driving;
pub mod examining;
pub mod looking;
pub mod remembering;
pub mod screenshot;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use stage_model::show::Fields;
use stage_model::{Failure, Result};

/// Tokens, where a call names none.
pub const DEFAULT_BUDGET: usize = 800;

/// In the order in which agents see them.
pub fn all() -> impl Iterator<Item = &'static Listing> {
    [looking::TOOLS, examining::TOOLS, screenshot::TOOLS, driving::TOOLS, remembering::TOOLS].into_iter().flatten()
}

/// The parameters of a tool. The doc comments of their fields are their descriptions.
pub trait GameTool: Serialize + DeserializeOwned + JsonSchema {
    const NAME: &str;
    const DESCRIPTION: &str;
    const BUDGET: usize = DEFAULT_BUDGET;
    const EFFECT: Effect = Effect::Reads;

    /// Refuses what no game could answer, before one is asked.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// It changes a game or a file.
    Changes {
        /// The values of its `action` that do not.
        except: &'static [&'static str],
        /// What it does cannot be taken back.
        destructive: bool,
    },
}

/// What agents are told of a tool.
#[derive(Clone, Copy)]
pub struct About {
    pub name: &'static str,
    pub description: &'static str,
    pub default_budget: usize,
    pub effect: Effect,
}

/// A [`GameTool`] without its type.
pub struct Listing {
    pub about: About,
    pub schema: fn(SchemaGenerator) -> Schema,
    /// Reads and checks a caller's arguments.
    pub prepare: fn(Fields) -> Result<ToolCall>,
}

impl Listing {
    pub const fn of<T: GameTool>() -> Self {
        Self {
            about: About { name: T::NAME, description: T::DESCRIPTION, default_budget: T::BUDGET, effect: T::EFFECT },
            schema: SchemaGenerator::into_root_schema_for::<T>,
            prepare: |arguments| Ok(ToolCall::new(&checked::<T>(arguments)?)),
        }
    }
}

pub fn parse<P: DeserializeOwned>(arguments: Fields) -> Result<P> {
    serde_json::from_value(arguments.into()).map_err(bad_parameters)
}

pub fn checked<T: GameTool>(arguments: Fields) -> Result<T> {
    let parameters: T = parse(arguments)?;
    parameters.check()?;
    Ok(parameters)
}

fn bad_parameters(error: serde_json::Error) -> Failure {
    Failure::wrong_call(format!("Bad parameters: {error}."))
}

/// A call of any [`GameTool`], as it travels.
#[derive(Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    /// Kept as text, so that they are written once and built once.
    parameters: Box<RawValue>,
}

impl ToolCall {
    pub fn new<T: GameTool>(parameters: &T) -> Self {
        Self { name: T::NAME.into(), parameters: to_raw_value(parameters).expect("parameters are plain JSON") }
    }

    pub fn parameters<T: GameTool>(&self) -> Result<T> {
        serde_json::from_str(self.parameters.get()).map_err(bad_parameters)
    }
}
