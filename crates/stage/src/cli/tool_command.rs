//! A tool as a command, with a flag for each parameter.

use crate::client::caller::Caller;
use crate::parameters::schema;
use crate::reply::{self, Reply};
use crate::tools::Tool;
use clap::builder::PossibleValue;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;
use stage_model::show::Fields;
use stage_model::{Failure, Result};
use std::io;

const JSON_ARGUMENT: &str = "JSON";

pub fn tool_command(tool: &Tool) -> Command {
    let schema = tool.schema(false);
    let flags = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| flag(name, property));
    let json = Arg::new(JSON_ARGUMENT)
        .help("The parameters as one JSON object, or - to read that from standard input. Flags add to it");
    Command::new(tool.about.name).about(tool.about.description).arg(json).args(flags)
}

/// Offers an enum's values to help and completions, and leaves judging them to the check that MCP calls get too.
#[derive(Clone)]
struct Suggested(Vec<String>);

impl clap::builder::TypedValueParser for Suggested {
    type Value = String;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &std::ffi::OsStr) -> Result<String, clap::Error> {
        clap::builder::StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        (!self.0.is_empty()).then(|| Box::new(self.0.iter().map(PossibleValue::new)) as _)
    }
}

fn flag(name: &str, property: &Value) -> Arg {
    let choices = property.get("items").unwrap_or(property)["enum"].as_array().into_iter().flatten();
    let choices = Suggested(choices.filter_map(|choice| choice.as_str().map(String::from)).collect());
    let flag =
        Arg::new(name.to_string()).long(name.replace('_', "-")).value_parser(choices).help(schema::help(property));
    let flag = if name.contains('_') { flag.alias(name.to_string()) } else { flag };
    match property["type"].as_str() {
        Some("boolean") => flag.num_args(0..=1).default_missing_value("true").value_name("BOOL"),
        Some("array") => flag.action(ArgAction::Append).allow_hyphen_values(true).value_name("LIST"),
        Some("string") => flag.allow_hyphen_values(true).value_name("TEXT"),
        _ => flag.allow_hyphen_values(true).value_name("NUMBER"),
    }
}

pub fn call(tool: &Tool, flags: &ArgMatches) -> Result<Reply> {
    reply::warm_up();
    let given = |name: &str| flags.get_many::<String>(name).into_iter().flatten().map(String::as_str);
    let names = || flags.ids().map(|id| id.as_str()).filter(|name| *name != JSON_ARGUMENT);
    // In `--dry-run '{…}'`, the parser takes the parameters for the switch's optional value.
    let hides_json = |name: &&str| {
        given(name).any(|value| value == "-" || value.trim_start().starts_with('{'))
            && tool.schema(false)["properties"][*name]["type"] == "boolean"
    };
    let switch = names().find(hides_json).filter(|_| !flags.contains_id(JSON_ARGUMENT));
    let mut arguments = match given(switch.unwrap_or(JSON_ARGUMENT)).next() {
        None => Ok(Fields::new()),
        Some("-") => serde_json::from_reader(io::stdin().lock()),
        Some(json) => serde_json::from_str(json),
    }
    .map_err(|error| {
        Failure::wrong_call(format!(
            "The parameters are not a JSON object: {error}. Or use flags: stage {} --help",
            tool.about.name
        ))
    })?;
    for name in names() {
        let mut values: Vec<Value> =
            if switch == Some(name) { vec![true.into()] } else { given(name).map(Value::from).collect() };
        arguments.insert(name.into(), if values.len() == 1 { values.remove(0) } else { values.into() });
    }
    tool.call(&Caller::command()?, arguments, &|_, _| true)
}
