//! What `project.godot` holds.

use anyhow::{Context, Result, ensure};
use stage_model::show::Fields;

use super::ProjectOp;
use crate::edit::op::{object, op};
use crate::edit::settings::ProjectEditor;

op! {
    name: "project_set",
    usage: r#"settings input:{"jump":["Space"]} autoloads layers"#,
    struct ProjectSet {
        settings: Option<Fields>,
        input: Option<Fields>,
        autoloads: Option<Fields>,
        layers: Option<Fields>,
    }
}

impl ProjectOp for ProjectSet {
    fn apply(self, editor: &mut ProjectEditor) -> Result<()> {
        let parts = [&self.settings, &self.input, &self.autoloads, &self.layers];
        ensure!(parts.iter().any(|part| part.is_some()), "give `settings`, `input`, `autoloads` or `layers`");
        for (name, given) in self.settings.unwrap_or_default() {
            editor.set_setting(&name, &given).context(name)?;
        }
        for (action, given) in self.input.unwrap_or_default() {
            editor.set_action(&action, &given).context(action)?;
        }
        for (name, given) in self.autoloads.unwrap_or_default() {
            editor.set_autoload(&name, &given).context(name)?;
        }
        for (kind, names) in self.layers.unwrap_or_default() {
            for (number, name) in object(&names).context("`layers` is like {\"3d_physics\": {\"1\": \"World\"}}")? {
                let setting = format!("layer_names/{kind}/layer_{number}");
                editor.set_setting(&setting, &name).context(setting)?;
            }
        }
        Ok(())
    }
}
