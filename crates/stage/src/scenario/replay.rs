//! Running a scenario in a game of its own, through the same calls that an agent makes.

use super::{Scenario, ScenarioStep};
use crate::client::call::Call;
use crate::client::caller::{Caller, Heard};
use crate::launch::{self, Options, Player, stopping};
use serde_json::Value;
use stage_home::clips;
use stage_home::game_dir::{GameDir, StopRequest, UserData};
use stage_model::recording::Clip;
use stage_model::show::{Fields, shorten};
use stage_model::{Doing, Failure, Result, fail};
use stage_wire::message::{self as wire, Answer, QUIT_FIELD};
use std::path::Path;

const DEFAULT_SEED: u32 = 1;

pub struct Outcome {
    pub result: Result<()>,
    pub frames: u64,
    pub clip: Option<Clip>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Ends at the first failure or error, and keeps the clip only then.
    Test,
    /// Goes on through failed expectations and errors, and keeps the clip.
    Comparison,
}

pub fn run(
    scenario: &Scenario,
    project: &Path,
    purpose: Purpose,
    progress: &dyn Fn(u64, u64) -> bool,
) -> Result<Outcome> {
    let caller = Caller::resident(false)?;
    let call = Call::new(&caller, 1, progress);
    let header = &scenario.header;
    let options = Options {
        project: Some(project.to_string_lossy().into()),
        scene: header.scene.clone(),
        headless: Some(true),
        frozen: Some(true),
        seed: Some(header.seed.unwrap_or(DEFAULT_SEED)),
        user_data: Some(UserData::Empty),
        args: header.args.clone(),
        engine_args: header.engine_args.clone(),
    };
    let started = launch::launch(&call, options, Player::Scenario)?;
    let mut run = Run { call: &call, game: started.game.clone(), purpose, frames: 0 };
    let result = run.heed(started).and_then(|_| run.steps(scenario));
    let clip = if result.is_err() || purpose == Purpose::Comparison { live_clip(&call, &run.game).ok() } else { None };
    stopping::stop(&call, &run.game, StopRequest::default())?;
    std::fs::remove_dir_all(run.game.path()).ok();
    Ok(Outcome { result, frames: run.frames, clip })
}

/// A running game's whole recording.
pub fn live_clip(call: &Call, game: &GameDir) -> Result<Clip> {
    let folder = tempfile::tempdir_in(call.caller.home.swept_folder("cache")?).doing("make room for the recording")?;
    let file = folder.path().join("clip");
    call.caller.ask(game, 0, wire::Call::Save { name: None, file: Some(file.clone()) }, call.progress)?;
    clips::read(&file)
}

struct Run<'a> {
    call: &'a Call<'a>,
    game: GameDir,
    purpose: Purpose,
    frames: u64,
}

impl Run<'_> {
    fn heed(&mut self, heard: Heard) -> Result<Fields> {
        self.frames = heard.frame;
        if let Some(errors) = heard.new_errors.filter(|_| self.purpose == Purpose::Test) {
            let place = errors.get("file").and_then(Value::as_str).map(|file| format!("{file}:{}: ", errors["line"]));
            fail!(
                "the game logged an error: {}{}",
                place.unwrap_or_default(),
                errors["message"].as_str().unwrap_or_default()
            );
        }
        Ok(match heard.answer {
            Answer::Draft(draft) | Answer::Changes { draft, .. } => draft.head,
            _ => Fields::new(),
        })
    }

    fn ask(&mut self, call: wire::Call) -> Result<Fields> {
        self.heed(self.call.ask(&self.game, call)?)
    }

    fn steps(&mut self, scenario: &Scenario) -> Result<()> {
        self.ask(wire::Call::Expect(scenario.steps.iter().flat_map(|step| step.expect.clone()).collect()))?;
        let mut expectations = 0;
        for step in &scenario.steps {
            self.step(step, expectations)
                .map_err(|failure| Failure::new(format!("line {}, frame {}: {failure}", step.line, self.frames)))?;
            expectations += step.expect.len();
        }
        Ok(())
    }

    fn step(&mut self, step: &ScenarioStep, first_expectation: usize) -> Result<()> {
        let text = |reply: &Fields, name: &str| reply.get(name).and_then(Value::as_str).unwrap_or_default().to_string();
        if let Some(action) = &step.action {
            match self.ask(wire::Call::tool(action)) {
                Err(_) if self.purpose == Purpose::Comparison && self.game.is_alive() => {}
                outcome => drop(outcome?),
            }
        }
        let mut quits = false;
        if let Some(play) = &step.play {
            let reply = self.ask(wire::Call::tool(play))?;
            quits = reply.contains_key(QUIT_FIELD);
            if reply.contains_key("ended") {
                fail!("the step ended early: {}", text(&reply, "ended"));
            }
            if let Some(until) =
                play.until.as_ref().filter(|_| reply["until_met"] != true && (!quits || step.exit_status.is_some()))
            {
                fail!(
                    "`{}` did not come true in {} ticks: {}",
                    shorten(until, 200),
                    reply["stepped"],
                    text(&reply, "read")
                );
            }
        }
        for (source, place) in
            step.expect.iter().zip(first_expectation..).filter(|_| self.purpose == Purpose::Test).collect::<Vec<_>>()
        {
            let reply = self.ask(wire::Call::Check(place))?;
            if reply["holds"] != true {
                fail!("expected `{}`, but {}", shorten(source, 200), text(&reply, "read"));
            }
        }
        match (quits.then(|| stopping::see_out(self.call, &self.game)), step.exit_status) {
            (None, None) => Ok(()),
            (None, Some(_)) => fail!("expected the game to quit, but it runs on"),
            (Some(Some(exit)), Some(_)) if exit.status == step.exit_status => Ok(()),
            (Some(exit), expected) => {
                let advice =
                    expected.map_or("a step that expects this has `exit_status`".into(), |it| format!("expected {it}"));
                fail!("the game {}; {advice}", exit.map_or("has not finished quitting".into(), |exit| exit.how))
            }
        }
    }
}
