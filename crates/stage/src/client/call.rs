//! One call of a tool: which game it means, asking that game, and fitting the answer to the budget.

use super::caller::{Caller, Heard};
use super::choice::{self, Intent};
use crate::reply::{self, Reply};
use stage_home::game_dir::GameDir;
use stage_model::show::Fields;
use stage_model::{Result, fields};
use stage_wire::message::{self as wire, Answer};
use stage_wire::tools::looking::Format;
use std::cell::OnceCell;

pub struct Call<'a> {
    pub caller: &'a Caller,
    pub game: Option<String>,
    pub budget: usize,
    /// Tells how far a long call is (done, total); `false` means that it was cancelled.
    pub progress: &'a dyn Fn(u64, u64) -> bool,
    pub intent: Intent,
    /// That of the game that was picked, if the caller may not expect it.
    pub foreign_project: OnceCell<String>,
}

impl<'a> Call<'a> {
    pub fn new(caller: &'a Caller, budget: usize, progress: &'a dyn Fn(u64, u64) -> bool) -> Self {
        Self { caller, game: None, budget, progress, intent: Intent::Change, foreign_project: OnceCell::new() }
    }

    /// The game that the call names or implies. It may have ended.
    pub fn pick_game(&self) -> Result<GameDir> {
        self.pick_game_to(self.intent, None)
    }

    pub fn pick_game_to(&self, intent: Intent, project: Option<&str>) -> Result<GameDir> {
        let choice = choice::pick(self.caller, self.game.as_deref(), project, intent)?;
        if choice.is_foreign {
            self.foreign_project.set(choice.game.project().unwrap_or_default().to_string_lossy().into()).ok();
        }
        Ok(choice.game)
    }

    /// What a reply starts with if its game is not the caller's own.
    pub fn provenance(&self) -> Fields {
        self.foreign_project.get().map(|project| fields! { "project": project }).unwrap_or_default()
    }

    pub fn ask(&self, game: &GameDir, call: wire::Call) -> Result<Heard> {
        self.caller.ask(game, self.budget, call, self.progress)
    }

    /// All that a tool does when the probe has the whole answer.
    pub fn relay(&self, call: wire::Call, format: Format) -> Result<Reply> {
        self.reply(self.ask(&self.pick_game()?, call)?, format)
    }

    pub fn reply(&self, heard: Heard, format: Format) -> Result<Reply> {
        let reply = self.fit(heard.frame, heard.new_errors.as_ref(), &heard.answer, format);
        if let Answer::Changes { draft, cursor, first_change } = heard.answer
            && reply.shown < draft.items.len()
        {
            let reported = wire::Call::Reported { cursor, changes: reply.shown.saturating_sub(first_change) };
            self.caller.ask(&heard.game, 0, reported, self.progress)?;
        }
        Ok(reply)
    }

    pub fn fit(&self, frame: u64, new_errors: Option<&Fields>, answer: &Answer, format: Format) -> Reply {
        let (steps, render): (usize, &dyn Fn(usize) -> Fields) = match answer {
            Answer::Draft(draft) | Answer::Changes { draft, .. } | Answer::Shot { draft, .. } => {
                (draft.steps(), &|shown| draft.render(shown))
            }
            Answer::SnapshotDraft(draft) => (draft.steps(), &|steps| draft.render(steps)),
            Answer::Tree(tree) => (tree.steps(), &|steps| tree.render(steps)),
        };
        reply::fit(self.budget, format, steps, |steps| {
            let mut reply = self.provenance();
            reply.insert("frame".into(), frame.into());
            reply.extend(new_errors.map(|errors| ("new_errors".into(), errors.clone().into())));
            reply.extend(render(steps));
            reply
        })
    }
}
