use crate::reply::{Format, Reply};
use crate::tool::{Call, Tool};
use stage_model::Result;
use stage_wire::message as wire;
use stage_wire::query::SpatialQuery;

pub fn tool() -> Tool {
    let description = "Ask the live world. area: the box from..to, or an Area's overlaps. path_distance: by navmesh. \
                       relationship: bearing, line of sight. tiles: map of cells, and where the ledge ends.";
    Tool::new("spatial_query", description, run)
}

fn run(call: &Call, query: SpatialQuery) -> Result<Reply> {
    query.check()?;
    call.relay(wire::Call::Query(query), Format::Json)
}
