//! The probe: a GDExtension that reads a running game into `stage_model`, and acts on it.
//!
//! Only the main thread touches the engine. Other threads reach it by posting jobs to the mailbox.

mod clock;
mod display;
mod engine;
mod events;
mod index;
mod input;
mod objects;
mod physics;
mod runtime;
mod server;
mod startup;
mod tools;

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
            runtime::with(runtime::Game::end_frame);
        }

        fn on_stage_deinit(stage: InitStage) {
            if matches!(stage, InitStage::MainLoop | InitStage::Scene) {
                startup::shut_down();
            }
        }
    }
}
