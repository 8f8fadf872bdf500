use super::scene_files::{self, failure};
use super::tool::Tool;
use crate::client::call::Call;
use crate::client::games::is_of;
use crate::launch::import;
use crate::project::godot::Godot;
use crate::reply::{self, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use stage_director::{Edit, MayNeedImport, op_parameters, op_usage};
use stage_model::draft::Draft;
use stage_model::estimate::cheapest;
use stage_model::show::Fields;
use stage_model::{Result, fail, fields};
use stage_wire::free::FREE_MARK;
use stage_wire::tools::{About, DEFAULT_BUDGET, Effect};
use std::sync::LazyLock;

/// How many notes and mentions get room before the diff does.
const FIRST_REMARKS: usize = 8;

const SUMMARY: &str =
    "Edit a .tscn or .tres losslessly; all ops apply or none. Returns the diff. Each op, with its fields:";
const VALUES: &str = r#"The root is ".". Maps and binds go as JSON text. properties: {"position":[1,2,3],"texture":"res://a.png","shape":{"type":"BoxShape3D","size":[4,1,4]},"mesh:radius":2}; null resets."#;
static DESCRIPTION: LazyLock<String> = LazyLock::new(|| [SUMMARY, &op_usage(), VALUES].join("\n"));

pub fn tool() -> Tool {
    let about = About {
        name: "scene_edit",
        description: DESCRIPTION.as_str(),
        default_budget: DEFAULT_BUDGET,
        effect: Effect::Changes { except: &[], destructive: true },
    };
    Tool::new(about, run).without_game()
}

/// Director checks an op's parameters, which differ for each.
#[derive(Deserialize)]
#[serde(transparent)]
struct Op(Value);

impl JsonSchema for Op {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Op".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let mut fields = fields! { "op": { "type": "string" } };
        fields.extend(op_parameters());
        schemars::json_schema!({ "type": "object", "properties": fields, "required": ["op"], FREE_MARK: true })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Params {
    /// Folder. Default: the workspace's
    project: Option<String>,
    scene_path: Option<String>,
    ops: Vec<Op>,
    #[serde(default)]
    dry_run: bool,
}

fn run(call: &Call, params: Params) -> Result<Reply> {
    let scene_path = params.scene_path.as_deref();
    let (project, director) = scene_files::open(call, params.project.as_deref(), scene_path)?;
    let ops: Vec<Value> = params.ops.into_iter().map(|Op(op)| op).collect();
    let mut head = Fields::new();
    let edit = match director.edit(scene_path, &ops) {
        Err(error) if error.is::<MayNeedImport>() && params.dry_run => {
            fail!("{error:#}. If the project needs an import, an edit that is no dry run does that first.")
        }
        Err(error) if error.is::<MayNeedImport>() => {
            let written = import::ensure(
                call,
                &Godot::for_files(&call.caller.home, &project.root)?,
                &project,
                crate::launch::deadline(call),
            )?
            .written;
            let written = written.ok_or_else(|| failure(error))?;
            head.insert(
                "imported".into(),
                format!("Godot's import ran first, and added {} files", written.len()).into(),
            );
            director.edit(scene_path, &ops)
        }
        other => other,
    };
    let edit = edit.map_err(failure)?;
    head.extend(fields! { "written": !params.dry_run && !edit.diffs.is_empty() });
    if head["written"] == true {
        if !(call.progress)(0, 0) {
            fail!("Cancelled; nothing was written.");
        }
        edit.commit().map_err(failure)?;
        let games = call.caller.home.games().into_iter().filter(|game| game.is_alive() && is_of(game, &project.root));
        let ids: Vec<String> = games.map(|game| game.id()).collect();
        head.extend((!ids.is_empty()).then(|| ("restart".into(), ids.into())));
    }
    Ok(reply::fit_draft(call.budget, &draft(head, &edit, call.budget)))
}

fn draft(mut head: Fields, edit: &Edit, budget: usize) -> Draft {
    head.insert("diff".into(), Value::Array(Vec::new()));
    let mut draft = Draft::new(head);
    let names_files = edit.diffs.len() > 1;
    let lines = edit
        .diffs
        .iter()
        .flat_map(|(path, lines)| names_files.then(|| format!("@@ {path}")).into_iter().chain(lines.iter().cloned()));
    let remarks = [("notes", &edit.notes), ("mentions", &edit.mentions)];
    let each = |skipped: usize, count: usize| {
        remarks.into_iter().flat_map(move |(section, all)| {
            all.iter().skip(skipped).take(count).map(move |text| (section, text.clone()))
        })
    };
    let items = each(0, FIRST_REMARKS).chain(lines.map(|line| ("diff", line))).chain(each(FIRST_REMARKS, usize::MAX));
    let mut beyond = std::collections::BTreeMap::<&str, usize>::new();
    for (section, text) in items {
        if draft.items.len() <= budget / cheapest::SCENE_EDIT_LINE {
            draft.push(section, text)
        } else {
            *beyond.entry(section).or_default() += 1
        }
    }
    beyond.into_iter().for_each(|(section, count)| draft.leave_out(section, count));
    draft
}
