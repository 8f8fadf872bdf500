//! Which of the engine's own signals are worth recording.

pub const CONTACTS: [&str; 4] = ["body_entered", "body_exited", "area_entered", "area_exited"];

/// The engine's signals that are recorded for every node of a class.
pub fn usual_signals(is_a: impl Fn(&str) -> bool) -> &'static [&'static str] {
    match () {
        _ if is_a("Area2D") || is_a("Area3D") => &CONTACTS,
        _ if is_a("RigidBody2D") || is_a("RigidBody3D") => &CONTACTS[..2],
        _ if is_a("BaseButton") => &["pressed", "toggled"],
        _ => &[],
    }
}
