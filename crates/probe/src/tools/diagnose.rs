//! Why a node does not collide, show or take a click. [`checks`] lists all that is looked at.

mod ask_click;
mod ask_visibility;
mod checks;
mod click;
mod click_blockers;
mod collider;
mod collision;
mod cover;
mod pair;
mod report;
mod scene;
mod shapes;
mod sight;
mod sweep;
mod tiles;
mod visibility;

pub use report::Report;

use crate::runtime::Game;
use crate::tools::Session;
use scene::Scene;
use stage_model::Result;
use stage_model::node::{NodeId, ROOT};
use stage_wire::message::Answer;
use stage_wire::tools::examining::{DiagnoseQuery, Question};

pub fn diagnose(session: &mut Session, query: DiagnoseQuery) -> Result<Answer> {
    let offset = query.offset;
    session.scan();
    let report = session.on_main(move |game| examine(game, &query))?;
    Ok(Answer::Draft(report.draft(offset, session.budget)))
}

fn examine(game: &mut Game, query: &DiagnoseQuery) -> Result<Report> {
    let resolve = |name: &Option<String>| name.as_ref().map(|name| game.index.frame().resolve(name)).transpose();
    let (node, other): (NodeId, _) = (resolve(&query.node)?.unwrap_or(ROOT), resolve(&query.other)?);
    match query.question {
        Some(_) => game.index.read_views(),
        None => game.index.read_layers(),
    }
    let children = game.index.children();
    let scene = Scene::new(game, &children);
    let mut report = Report::new(scene.frame.clone(), query.question.is_none());
    match query.question {
        Some(Question::Collision) => collision::ask(&scene, node, other, &mut report)?,
        Some(Question::Visibility) => ask_visibility::ask(&scene, node, &mut report),
        Some(Question::Click) => ask_click::ask(&scene, node, &mut report),
        None => report.causes = checks::run(checks::SWEEP, &scene, &sweep::Census::of(&scene, node)),
    }
    Ok(report)
}
