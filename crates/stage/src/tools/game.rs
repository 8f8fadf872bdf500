use super::tool::Tool;
use crate::client::call::Call;
use crate::client::caller::Caller;
use crate::client::games::{self, Games};
use crate::client::{no_answer, remote};
use crate::launch::{self, Options, Player, stopping};
use crate::reply::{self, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use stage_home::game_dir::{GameDir, Record, StopRequest};
use stage_model::draft::Draft;
use stage_model::show::Fields;
use stage_model::{Result, fields};
use stage_wire::message::{self as wire, Answer};
use stage_wire::tools::looking::Format;
use stage_wire::tools::{About, DEFAULT_BUDGET, Effect};

pub fn tool() -> Tool {
    let about = About {
        name: "game",
        description: "Launch, list, check, stop or restart games. Needs no change to the project; restart picks up edits.",
        default_budget: DEFAULT_BUDGET,
        effect: Effect::Changes { except: &["list", "status"], destructive: true },
    };
    Tool::new(about, run)
}

#[derive(Deserialize, JsonSchema)]
struct Params {
    action: Action,
    #[serde(flatten)]
    options: Options,
    /// stop, restart: end it even if real saves may be lost
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Launch,
    List,
    Status,
    Stop,
    Restart,
}

fn run(call: &Call, Params { action, options, force }: Params) -> Result<Reply> {
    let pick = || call.pick_game_to(call.intent, options.project.as_deref());
    match action {
        Action::Launch => call.reply(launch::launch(call, options, Player::Agent)?, Format::Json),
        Action::Restart => call.reply(launch::restart(call, &pick()?, options, force)?, Format::Json),
        Action::List => Ok(list(call)),
        Action::Status => {
            let mut heard = call.ask(&pick()?, wire::Call::Status)?;
            if let Answer::Draft(draft) = &mut heard.answer {
                draft.head.shift_insert(0, "game".into(), heard.game.id().into());
            }
            call.reply(heard, Format::Json)
        }
        Action::Stop => {
            let game = pick()?;
            if !game.is_alive() {
                return Err(no_answer::ended(&call.caller.name, &game));
            }
            let mut head = fields! { "game": game.id(), "stopped": true };
            head.extend(stopping::stop(call, &game, StopRequest { force, restart: None })?);
            Ok(reply::fit_draft(call.budget, &Draft::new(head)))
        }
    }
}

fn list(call: &Call) -> Reply {
    let Games { running, ended } = games::survey(&call.caller.home);
    let mut draft = Draft::new(fields! { "games": [] });
    // Side by side, or each stalled game would add its wait.
    let caller = call.caller;
    let rows: Vec<Fields> = std::thread::scope(|scope| {
        let asking: Vec<_> = running.iter().map(|game| scope.spawn(move || row(caller, game))).collect();
        asking.into_iter().filter_map(|row| row.join().ok()).collect()
    });
    rows.into_iter().for_each(|row| draft.push("games", row));
    if let Some((game, exit)) = ended.first().filter(|(_, exit)| exit.crashed) {
        draft.push("ended", fields! { "game": game.id(), "project": exit.project, "how": exit.how });
    }
    remote::troubles().into_iter().for_each(|trouble| draft.push("unreached", trouble));
    reply::fit_draft(call.budget, &draft)
}

fn row(caller: &Caller, game: &GameDir) -> Fields {
    let mut row =
        fields! { "game": game.id(), "project": game.project(), "pid": game.read::<Record>().map(|record| record.pid) };
    row.extend(games::origin(game));
    match caller.ask(game, 0, wire::Call::Status, &|_, _| true) {
        Ok(heard) => {
            row.insert("frame".into(), heard.frame.into());
            if let Answer::Draft(status) = heard.answer {
                row.extend(
                    status
                        .head
                        .into_iter()
                        .filter(|(name, _)| ["scene", "frozen", "args", "features", "peer"].contains(&name.as_str())),
                );
            }
        }
        Err(failure) => drop(row.insert("trouble".into(), failure.message.into())),
    }
    row
}
