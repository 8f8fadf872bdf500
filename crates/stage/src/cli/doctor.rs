//! `stage doctor`.

use super::output::print;
use crate::client::caller::Caller;
use crate::client::remote;
use crate::launch::probe_files;
use crate::project::Project;
use crate::project::godot::{self, Godot};
use crate::setup::agents::Agent;
use crate::setup::registration::Registration;
use crate::setup::{Installation, play_button};
use crate::tools::Tool;
use serde_json::Value;
use stage_home::Home;
use stage_model::show::Fields;
use stage_model::{Result, fail, fields};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Doctor {
    /// The project's folder [default: the working directory's]
    project: Option<String>,
    /// Remember this Godot: its executable, folder or app bundle
    #[arg(long, value_name = "PATH")]
    godot: Option<PathBuf>,
}

enum Finding {
    Fine(String),
    /// Stage works without it.
    Note(String),
}

use Finding::{Fine, Note};

#[derive(Default)]
struct Report {
    failures: usize,
}

impl Report {
    fn add(&mut self, subject: &str, finding: Result<Finding>) {
        self.failures += usize::from(finding.is_err());
        let (mark, text) = match finding {
            Ok(Fine(text)) => ("ok", text),
            Ok(Note(text)) => ("note", text),
            Err(failure) => ("FAIL", failure.message),
        };
        print(&format!("{mark:<6}{subject}: {}", text.trim_end().replace('\n', "\n      ")));
    }
}

impl Doctor {
    pub fn run(self, tools: &[Tool]) -> Result<ExitCode> {
        // Resident, so that the trial game ends with this process even if that is interrupted.
        let caller = Caller::resident(false)?;
        let (home, mut report) = (&caller.home, Report::default());
        let stage = Installation::this(home)?;
        let about = format!(
            "{} at {}, keeping its files in {}",
            env!("CARGO_PKG_VERSION"),
            stage.program.display(),
            stage.home.display()
        );
        report.add("Stage", probe_files::unpack(home).map(|_| Fine(about)));
        let opened = caller.workspace().open_if_any(self.project.as_deref());
        let project = opened.as_ref().ok().and_then(Option::as_ref);
        report.add("Godot", self.godot(home, project));
        let can_launch = report.failures == 0;
        report.add("Project", opened.as_ref().map_err(Clone::clone).map(|_| describe(project)));
        if let Some(project) = project {
            report.add("Play button", play_button(project, &stage));
        }
        let agents = Agent::installed();
        agents.iter().for_each(|agent| report.add(agent.name(), registration(*agent, &stage)));
        if agents.is_empty() {
            report.add("Agents", Ok(Note("none was found. `stage init` prints what any MCP client needs.".into())));
        }
        remote::attach(home).iter().for_each(|game| report.add("Remote", Ok(Fine(format!("{} answers", game.id())))));
        remote::troubles()
            .into_iter()
            .for_each(|trouble| report.add("Remote", Err(stage_model::Failure::new(trouble))));
        if let Some(project) = project.filter(|project| can_launch && project.scene(None).is_ok()) {
            report.add("Trial launch", trial(tools, &caller, project));
        }
        Ok(if report.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn godot(&self, home: &Home, project: Option<&Project>) -> Result<Finding> {
        if let Some(given) = &self.godot {
            Godot::choose(home, given)?;
        }
        let godot = Godot::find(home, project)?;
        let found = format!("{} at {}", godot.version, godot.path.display());
        Ok(match Godot::chosen(home) {
            Some(chosen) if chosen == godot.path => Fine(format!("{found}, as chosen")),
            Some(chosen) if godot::named_in_environment().is_some() => {
                Note(format!("{found}, since GODOT comes before the chosen {}", chosen.display()))
            }
            Some(chosen) => Note(format!(
                "{found}, since the chosen {} is gone or does not fit. Choose anew with --godot.",
                chosen.display()
            )),
            None => Fine(found),
        })
    }
}

fn describe(project: Option<&Project>) -> Finding {
    let Some(project) = project else {
        return Note("there is none here. Name one to have it checked and launched.".into());
    };
    let root = project.root.display();
    match project.scene(None) {
        Ok(scene) if project.data_dir().exists() => Fine(format!("{root}, starting {scene}")),
        Ok(scene) => Fine(format!("{root}, starting {scene}; the first launch imports it")),
        Err(failure) => Note(format!("{root} was not launched. {failure} Or set a main scene in the editor.")),
    }
}

fn play_button(project: &Project, stage: &Installation) -> Result<Finding> {
    match (play_button::works(project, stage), play_button::is_set_up(&project.root)) {
        (Ok(true), _) => Ok(Fine("Stage sees the games that the editor starts".into())),
        (Ok(false), false) => Ok(Note("Stage does not see the games that the editor starts. Run `stage init`.".into())),
        (Ok(false), true) => fail!("its set-up is incomplete, or for another copy of Stage. Run `stage init`."),
        (Err(failure), false) => Ok(Note(failure.message)),
        (Err(failure), true) => Err(failure),
    }
}

fn registration(agent: Agent, stage: &Installation) -> Result<Finding> {
    match agent.registration(stage)? {
        Registration::Current => Ok(Fine("registered".into())),
        Registration::Absent => Ok(Note("not registered. Run `stage init`.".into())),
        Registration::Stale(amendments) => {
            let faults: Vec<String> = amendments.into_iter().map(|amendment| amendment.fault).collect();
            fail!("its entry {}. Run `stage init`.", faults.join(", and "))
        }
    }
}

/// Through the tools themselves, as an agent would go.
fn trial(tools: &[Tool], caller: &Caller, project: &Project) -> Result<Finding> {
    let call = |name: &str, arguments: Fields| {
        let tool = tools.iter().find(|tool| tool.about.name == name).expect("a tool of that name");
        tool.call(caller, arguments, &|_, _| true).map(|reply| reply.fields)
    };
    let started = Instant::now();
    let launched = call("game", fields! { "action": "launch", "project": project.root, "headless": true })?;
    let snapshot = call("spatial_snapshot", fields! { "game": launched["game"] });
    let seconds = started.elapsed().as_secs_f32();
    call("game", fields! { "action": "stop", "game": launched["game"] })?;
    let errors: Option<Value> = launched.get("new_errors").or(snapshot?.get("new_errors")).cloned();
    let answered = format!("{} nodes, answered in {seconds:.1} s", launched["node_count"]);
    Ok(errors
        .map_or(Fine(answered.clone()), |errors| Note(format!("{answered}, but the game logged errors: {errors}"))))
}
