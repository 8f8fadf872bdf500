//! `spatial_query`.

mod around;
mod end;
mod ground;
mod path;
mod sight;
mod tiles;

use super::snapshot::await_vocabulary;
use crate::tools::Session;
use end::Ends;
use stage_model::Result;
use stage_model::draft::Draft;
use stage_wire::message::Answer;
use stage_wire::tools::GameTool;
use stage_wire::tools::examining::{QueryType, SpatialQuery};

pub fn query(session: &mut Session, query: SpatialQuery) -> Result<Answer> {
    query.check()?;
    let budget = session.budget;
    let draft = match query.query_type {
        QueryType::Nearest | QueryType::Radius | QueryType::Area => {
            await_vocabulary(session, &query.filter.groups);
            let asked = query.clone();
            session.on_main(move |game| around::gather(game, &asked))?.draft(&query, budget)
        }
        _ => session.on_main(move |game| {
            let ends = Ends::new(&mut game.index, &query)?;
            let index = &game.index;
            match query.query_type {
                QueryType::Raycast => sight::raycast(index, &ends, &query).map(Draft::new),
                QueryType::Relationship => sight::relationship(index, &ends, &query).map(Draft::new),
                QueryType::PathDistance => path::path(index, &ends, query.offset, budget),
                _ => tiles::tiles(index, &ends, &query, budget),
            }
        })?,
    };
    Ok(Answer::Draft(draft))
}
