//! `stage init`.

use super::output::print;
use crate::project::Project;
use crate::project::godot::{self, Godot};
use crate::project::workspace::Workspace;
use crate::setup::agents::Agent;
use crate::setup::{Change, Installation, play_button, server_entry};
use serde_json::json;
use stage_home::Home;
use stage_home::replace::write_atomically;
use stage_model::{Doing, Result, refuse};
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

const PLAY: &str = "Play button";

#[derive(clap::Args)]
pub struct Init {
    /// The project's folder [default: the working directory's]
    project: Option<String>,
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Take back what init changed
    #[arg(long)]
    undo: bool,
    /// Only this agent, even if it does not seem installed. May be repeated [default: those installed]
    #[arg(long)]
    agent: Vec<Agent>,
    /// Remember this Godot: its executable, folder or app bundle [default: $GODOT]
    #[arg(long, value_name = "PATH", conflicts_with = "undo")]
    godot: Option<PathBuf>,
}

/// What is to be done for one agent or project: nothing, a change, or why none can be made.
type Task = (&'static str, Result<Option<Change>>);

impl Init {
    pub fn run(self) -> Result<ExitCode> {
        let home = Home::locate()?;
        let (stage, project) =
            (Installation::this(&home)?, Workspace::of_working_dir().open_if_any(self.project.as_deref())?);
        let agents = if self.agent.is_empty() { Agent::installed() } else { self.agent.clone() };
        let mut projects = projects_set_up(&home);
        let tasks = if self.undo {
            projects.retain(|root| project.as_ref().is_none_or(|project| *root != project.root));
            self.undoing(&stage, project.as_ref(), &agents, &projects)
        } else {
            projects.extend(project.iter().map(|project| project.root.clone()));
            self.doing(&home, &stage, project.as_ref(), &agents)?
        };
        let changed = tasks.iter().any(|(_, task)| matches!(task, Ok(Some(_))));
        if changed && !self.yes && !agreed(&tasks)? {
            print("Nothing was changed.");
            return Ok(ExitCode::FAILURE);
        }
        let failures = tasks.into_iter().map(|task| self.carry_out(task)).filter(|worked| !worked).count();
        let list = serde_json::to_vec(&projects).doing("list the projects")?;
        write_atomically(&home.folder("init")?.join("projects.json"), &list)?;
        if changed && !self.undo {
            print("\nRestart your agent, and ask it about the game. `stage doctor` checks all of this.");
        }
        Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn doing(
        &self,
        home: &Home,
        stage: &Installation,
        project: Option<&Project>,
        agents: &[Agent],
    ) -> Result<Vec<Task>> {
        let mut tasks: Vec<Task> = agents.iter().map(|agent| (agent.name(), agent.register(stage))).collect();
        if agents.is_empty() {
            let servers = json!({ "mcpServers": { "stage": server_entry::plain(stage) } });
            print(&format!("No agent was found. Name one with --agent, or give yours this:\n{servers}"));
        }
        match project {
            Some(project) => tasks.push((PLAY, play_button::set_up(project, stage))),
            None => {
                let nearby = Workspace::of_working_dir().candidates().into_iter().next();
                let example = nearby.map(|root| format!(", or name it: stage init \"{}\"", root.display()));
                let example = example.unwrap_or(".".into());
                print(&format!("This is no project. For the editor's Play button, run `stage init` in one{example}"));
            }
        }
        // An agent started from a desktop does not have the shell's variables.
        let named = match &self.godot {
            Some(given) => Some(Godot::named(home, given)?),
            None => godot::named_in_environment().and_then(|named| Godot::named(home, &named).ok()),
        };
        match named {
            Some(godot) if Godot::chosen(home).as_ref() != Some(&godot.path) => {
                let (description, home) = (format!("remember {}", godot.path.display()), home.clone());
                let make = Box::new(move || Godot::choose(&home, &godot.path).map(drop));
                tasks.push(("Godot", Ok(Some(Change { description, make }))));
            }
            _ => Godot::find(home, project).err().into_iter().for_each(|failure| print(&failure.message)),
        }
        Ok(tasks)
    }

    fn undoing(
        &self,
        stage: &Installation,
        project: Option<&Project>,
        agents: &[Agent],
        others: &BTreeSet<PathBuf>,
    ) -> Vec<Task> {
        let mut tasks: Vec<Task> = project.map(|project| (PLAY, play_button::take_back(project))).into_iter().collect();
        match others.first() {
            Some(other) if self.agent.is_empty() => print(&format!(
                "Your agents keep Stage, since {} is still set up. Undo it too, or name an agent with --agent.",
                other.display()
            )),
            _ => tasks.extend(agents.iter().map(|agent| (agent.name(), agent.unregister(stage)))),
        }
        tasks
    }

    /// Says what came of the task, and whether it worked.
    fn carry_out(&self, (subject, task): Task) -> bool {
        let outcome = task.and_then(|change| match change {
            Some(Change { description, make }) => make().map(|()| format!("done  {subject}: {description}")),
            None if self.undo => Ok(format!("ok    {subject}: nothing to undo")),
            None => Ok(format!("ok    {subject}: already set up")),
        });
        print(&outcome.clone().unwrap_or_else(|failure| format!("FAIL  {subject}: {failure}")));
        outcome.is_ok()
    }
}

fn projects_set_up(home: &Home) -> BTreeSet<PathBuf> {
    let list = fs::read(home.path().join("init/projects.json")).unwrap_or_default();
    let projects: Vec<PathBuf> = serde_json::from_slice(&list).unwrap_or_default();
    projects.into_iter().filter(|root| play_button::is_set_up(root)).collect()
}

fn agreed(tasks: &[Task]) -> Result<bool> {
    print("Stage will:");
    for (subject, task) in tasks {
        task.iter().flatten().for_each(|change| print(&format!("  {subject}: {}", change.description)));
    }
    if !io::stdin().is_terminal() {
        refuse!("There is no terminal to ask on, so nothing was changed. Pass --yes.");
    }
    eprint!("Go on? [Y/n] ");
    let answer = io::stdin().lines().next().and_then(Result::ok);
    Ok(answer.is_some_and(|answer| ["", "y", "yes"].contains(&answer.trim().to_lowercase().as_str())))
}
