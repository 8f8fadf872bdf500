//! The ops of `scene_edit`. To add one, write an [`op!`](super::op::op) with its [`SceneOp`] or [`ProjectOp`] handler
//! in a file of this folder, and list it below. The tool's schema and description follow.

mod groups;
mod nodes;
mod project;
mod resources;
mod scripts;
mod signals;

use anyhow::{Context, Result, bail};
use serde_json::Value as Json;
use stage_model::show::Fields;

use super::editor::SceneEditor;
use super::op::{Declared, Signature, object};
use super::settings::ProjectEditor;
use crate::errors::did_you_mean;

macro_rules! ops {
    ($($module:ident::$op:ident => $handler:ident,)*) => {
        #[derive(Clone, Copy)]
        pub enum Op { $($op),* }

        /// Each op by its name.
        pub const OPS: [(&str, Op); [$(Op::$op),*].len()] = [$(($module::$op::SIGNATURE.name, Op::$op)),*];

        impl Op {
            fn signature(self) -> Signature {
                match self { $(Op::$op => $module::$op::SIGNATURE),* }
            }

            fn handler(self) -> Handler {
                match self { $(Op::$op => Handler::$handler::<$module::$op>()),* }
            }
        }
    };
}

ops! {
    nodes::SceneCreate => scene,
    nodes::NodeAdd => scene,
    nodes::NodeSet => scene,
    nodes::NodeRemove => scene,
    nodes::NodeRename => scene,
    nodes::NodeMove => scene,
    nodes::NodeDuplicate => scene,
    groups::GroupsSet => scene,
    scripts::ScriptSet => scene,
    signals::SignalConnect => scene,
    signals::SignalDisconnect => scene,
    resources::ResourceSet => scene,
    project::ProjectSet => project,
}

/// An op on the file at `scene_path`.
trait SceneOp: Declared {
    fn apply(self, editor: &mut SceneEditor) -> Result<()>;

    fn may_create_file(&self) -> bool {
        false
    }
}

/// An op that needs no `scene_path`. These run after a call's scene ops.
trait ProjectOp: Declared {
    fn apply(self, editor: &mut ProjectEditor) -> Result<()>;
}

/// Reads an op's arguments and applies it.
#[derive(Clone, Copy)]
pub enum Handler {
    Scene(fn(&mut SceneEditor, &Fields) -> Result<()>),
    Project(fn(&mut ProjectEditor, &Fields) -> Result<()>),
}

impl Handler {
    fn scene<T: SceneOp>() -> Handler {
        Handler::Scene(|editor, arguments| {
            let (op, path) = (T::read(arguments)?, &editor.scene.path);
            if editor.scene.doc.order().is_empty() && !op.may_create_file() {
                let near = editor.project.files.suggest(path);
                bail!(
                    "{path} does not exist or is empty; \
                     scene_create makes a scene, and resource_set with `type` a .tres{near}"
                );
            }
            op.apply(editor)
        })
    }

    fn project<T: ProjectOp>() -> Handler {
        Handler::Project(|editor, arguments| T::read(arguments)?.apply(editor))
    }
}

/// One entry of `ops`: its op exists, and has parameters of these names.
pub struct Request {
    pub name: &'static str,
    pub handler: Handler,
    pub arguments: Fields,
}

impl Request {
    pub fn parse(given: &Json) -> Result<Request> {
        let mut arguments = object(given)?;
        let names = OPS.map(|(name, _)| name);
        let Some(Json::String(wanted)) = arguments.shift_remove("op") else {
            bail!("`op` must be one of {}", names.join(", "))
        };
        let (name, op) = OPS.into_iter().find(|(name, _)| *name == wanted).with_context(|| {
            format!("there is no op `{wanted}`; there are {}{}", names.join(", "), did_you_mean(&wanted, names))
        })?;
        let known: Vec<&str> = op.signature().parameters.iter().map(|parameter| parameter.name).collect();
        let is_unknown = |(key, value): &(&String, &Json)| !known.contains(&key.as_str()) && !value.is_null();
        if let Some((unknown, _)) = arguments.iter().find(is_unknown) {
            let near = did_you_mean(unknown, known.iter().copied());
            bail!("{name} has no parameter `{unknown}`; it takes {}{near}", known.join(", "));
        }
        Ok(Request { name, handler: op.handler(), arguments })
    }
}

/// The name and JSON schema of every op's every parameter. Ops that share a name must agree on its schema.
pub fn op_parameters() -> impl Iterator<Item = (String, Json)> {
    let parameters = OPS.into_iter().flat_map(|(_, op)| op.signature().parameters);
    parameters.map(|parameter| (parameter.name.into(), (parameter.schema)()))
}

/// A line for each op. Neighbours that read the same share one.
pub fn op_usage() -> String {
    let signatures = OPS.map(|(_, op)| op.signature());
    let lines = signatures.chunk_by(|a, b| a.usage == b.usage).map(|alike| {
        let names: Vec<&str> = alike.iter().map(|op| op.name).collect();
        format!("{} {}", names.join(", "), alike[0].usage)
    });
    lines.collect::<Vec<_>>().join("\n")
}
