//! The registry, from which the MCP server, the commands and the reference follow.
//!
//! A tool that needs no game is one file here. One that a game answers is declared in [`stage_wire::tools`], and has a
//! file here only if the program does more than pass the call on.

mod game;
mod history;
mod logs;
mod play;
mod scene_edit;
mod scene_files;
mod scene_read;
mod scene_tree;
mod screenshot;
mod spatial_snapshot;
mod spatial_watch;
mod tool;

pub use tool::Tool;

pub fn all() -> Vec<Tool> {
    let mut handled = vec![
        Tool::handled(history::run),
        Tool::handled(logs::run),
        Tool::handled(play::run),
        Tool::handled(scene_tree::run),
        Tool::handled(screenshot::run),
        Tool::handled(spatial_snapshot::run),
        Tool::handled(spatial_watch::run),
    ];
    let of_games = stage_wire::tools::all().map(|listing| {
        let own = handled.extract_if(.., |tool| tool.about.name == listing.about.name).next();
        own.unwrap_or_else(|| Tool::relayed(listing))
    });
    [game::tool()].into_iter().chain(of_games).chain([scene_read::tool(), scene_edit::tool()]).collect()
}
