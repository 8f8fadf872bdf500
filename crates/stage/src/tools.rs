//! The registry. A tool is one file and one line here; the MCP server, the commands and the reference follow from it.

macro_rules! registry {
    ($($name:ident,)*) => {
        $(mod $name;)*

        pub fn all() -> Vec<crate::tool::Tool> {
            vec![$($name::tool()),*]
        }
    };
}

registry! {
    game,
    spatial_snapshot,
    scene_tree,
    spatial_delta,
    spatial_inspect,
    spatial_query,
    diagnose,
    logs,
    screenshot,
    play,
    spatial_action,
    spatial_watch,
    history,
    scene_read,
    scene_edit,
}
