//! `path_distance`.

use super::end::Ends;
use crate::engine::geometry::{flat, vec3};
use crate::index::Index;
use crate::physics::{ALL_LAYERS, vector2, vector3};
use glam::Vec3;
use godot::classes::*;
use godot::prelude::*;
use stage_model::draft::Draft;
use stage_model::estimate::cheapest;
use stage_model::{Result, fail, fields};

/// How near counts as there, as for a new navigation agent.
const REACH_3D: f32 = 1.0;
const REACH_2D: f32 = 10.0;

/// The engine's path, and how near to the target it must end. An agent under `from` lends its map, layers and reach.
fn search(index: &Index, ends: &Ends, to: Vec3) -> Result<(Vec<Vec3>, f32)> {
    let children = ends.from.node.map(|id| index.node(id).get_children()).unwrap_or_default();
    let viewport = ends.surface(index).get_viewport();
    macro_rules! search {
        ($agent:ty, $server:ty, $parameters:ty, $result:ty, $world:ident, $vector:ident, $point:ident, $reach:ident) => {{
            let agent = children.iter_shared().find_map(|child| child.try_cast::<$agent>().ok());
            let of_world = || Some(viewport?.$world()?.get_navigation_map());
            let map = agent.as_ref().map(|agent| agent.get_navigation_map()).or_else(of_world);
            let mut server = <$server>::singleton();
            let Some(map) = map.filter(|map| map.is_valid() && !server.map_get_regions(*map).is_empty()) else {
                fail!("This world has no navigation region. \"relationship\" gives the straight distance.")
            };
            if server.map_get_iteration_id(map) == 0 {
                fail!("The navigation map is not built yet. Step a few frames with play, and ask again.");
            }
            let (mut parameters, result) = (<$parameters>::new_gd(), <$result>::new_gd());
            parameters.set_map(map);
            parameters.set_start_position($vector(ends.from.position));
            parameters.set_target_position($vector(to));
            parameters.set_navigation_layers(agent.as_ref().map_or(ALL_LAYERS, |agent| agent.get_navigation_layers()));
            // The default limit would call a far target on a large map unreachable.
            parameters.set_path_search_max_polygons(0);
            server.query_path(&parameters, &result);
            let reach = agent.map_or($reach, |agent| agent.get_target_desired_distance());
            Ok((result.get_path().as_slice().iter().copied().map($point).collect(), reach))
        }};
    }
    if ends.world.dimensions == 3 {
        search!(
            NavigationAgent3D,
            NavigationServer3D,
            NavigationPathQueryParameters3D,
            NavigationPathQueryResult3D,
            find_world_3d,
            vector3,
            vec3,
            REACH_3D
        )
    } else {
        search!(
            NavigationAgent2D,
            NavigationServer2D,
            NavigationPathQueryParameters2D,
            NavigationPathQueryResult2D,
            find_world_2d,
            vector2,
            flat,
            REACH_2D
        )
    }
}

pub fn path(index: &Index, ends: &Ends, offset: usize, budget: usize) -> Result<Draft> {
    let (from, to) = (ends.from.position, ends.to()?.position);
    let (points, reach) = search(index, ends, to)?;
    let (Some(start), Some(end)) = (points.first(), points.last()) else {
        fail!("No enabled navigation region has polygons on the layers searched. Bake one, or check navigation_layers.")
    };
    let length: f32 = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
    let reachable = end.distance(to) <= reach;
    let mut head = fields! { "reachable": reachable };
    // A path that stops short has a length, but that is not the distance to the target.
    head.insert(if reachable { "distance" } else { "distance_to_stop" }.into(), ends.show_length(length));
    head.insert("straight_distance".into(), ends.show_length(from.distance(to)));
    if !reachable || end.distance(to) > reach / 10.0 {
        head.extend(fields! { "stops_at": ends.show_point(*end), "short_by": ends.show_length(end.distance(to)) });
    }
    head.extend(
        (start.distance(from) > reach).then(|| ("starts_off_mesh_by".into(), ends.show_length(start.distance(from)))),
    );
    let mut draft = Draft { offset: Some(offset), ..Draft::new(head) };
    let rest = points.get(offset..).unwrap_or_default();
    rest.iter().take(budget / cheapest::PATH_POINT).for_each(|point| draft.push("path", ends.show_point(*point)));
    draft.leave_out("path", rest.len() - draft.items.len());
    Ok(draft)
}
