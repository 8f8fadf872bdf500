//! The probe: a GDExtension that reads a running game into `stage_model`, and acts on it.
//!
//! Only the main thread touches the engine. Other threads reach it by posting jobs to the mailbox.

mod bounds;
mod callers;
mod calls;
mod clock;
mod closing;
mod connections;
mod cost;
mod cursors;
mod declarations;
mod diagnose;
mod display;
mod editor;
mod enums;
mod facts;
mod game;
mod geometry;
mod hands;
mod index;
mod listeners;
mod logger;
mod mailbox;
mod node_defaults;
mod panics;
mod physics;
mod pointer;
mod project_scan;
mod properties;
mod property_path;
mod readouts;
mod recorder;
mod server;
mod shared;
mod startup;
mod step;
mod unsupported;
mod values;
mod variants;
mod watches;

use godot::init::{ExtensionLibrary, InitStage, gdextension};

struct Probe;

#[allow(unsafe_code, reason = "the entry point of every GDExtension")]
mod entry {
    use super::*;

    #[gdextension(entry_symbol = stage_probe_init)]
    unsafe impl ExtensionLibrary for Probe {
        fn on_stage_init(stage: InitStage) {
            match stage {
                InitStage::Scene => startup::before_scenes_load(),
                InitStage::MainLoop => startup::before_tree_starts(),
                _ => {}
            }
        }

        fn on_main_loop_frame() {
            game::with(game::Game::end_frame);
        }

        fn on_stage_deinit(stage: InitStage) {
            if matches!(stage, InitStage::MainLoop | InitStage::Scene) {
                startup::shut_down();
            }
        }
    }
}
