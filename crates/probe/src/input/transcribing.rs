//! Writes input down for history and export, without what is secret.

use crate::index::Index;
use crate::index::readouts::SECRET;
use godot::classes::{LineEdit, Window};
use godot::prelude::*;
use stage_home::transcript::Act;
use stage_model::event::{Event, EventKind};
use stage_model::show;
use stage_probe_core::shared::Shared;
use stage_wire::tools::driving::Input;

/// Whether what is typed now goes into a secret field.
fn typing_a_secret(root: &Gd<Window>) -> bool {
    let windows = root.get_embedded_subwindows().iter_shared().chain([root.clone()]).collect::<Vec<_>>();
    windows
        .iter()
        .filter_map(|window| window.gui_get_focus_owner()?.try_cast::<LineEdit>().ok())
        .any(|field| field.is_secret())
}

/// Puts an input into the transcript and among the events, and gives its place in the former.
pub fn transcribe(
    shared: &Shared,
    root: &Gd<Window>,
    index: &mut Index,
    tick: u64,
    mut input: Input,
    may_reach_secret: bool,
) -> Option<usize> {
    let types =
        input.text.is_some() || input.key.as_deref().is_some_and(|key| !["Enter", "Tab", "Escape"].contains(&key));
    let mut transcript = shared.transcript.lock();
    if types && (may_reach_secret || typing_a_secret(root)) {
        transcript.doubts.insert("what was typed into a secret field was not kept".into());
        input = Input { text: Some(SECRET.into()), ..Input::default() };
    }
    input.at = None;
    if input.move_to.is_none() && input.look.is_none() {
        let (kind, what) = stage_wire::tools::driving::written(&input).into_iter().next()?;
        let what = what.as_str().map_or_else(|| what.to_string(), String::from);
        index.note(Event::new(tick + 1, EventKind::Input, format!("{kind} {}", show::shorten(&what, 60))));
    }
    transcript.add(tick, Act::Input(input.into()))
}
