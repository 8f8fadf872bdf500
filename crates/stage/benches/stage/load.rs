//! Eight callers on one game for a long time: every reply is checked, and memory must stay flat.

#[path = "../../tests/e2e/soak.rs"]
mod soak;

use crate::measure::*;
use crate::support::Sandbox;
use serde_json::json;
use std::time::Instant;

const LENGTH_VARIABLE: &str = "STAGE_BENCH_SECONDS";

pub fn run() {
    let seconds: u64 = std::env::var(LENGTH_VARIABLE).map_or(600, |seconds| seconds.parse().expect(LENGTH_VARIABLE));
    // The two things that grow up to a cap start full, or soon are: the inputs kept for `export`, and the recording.
    let owner = soak::owner(&Sandbox::new().with_variable("STAGE_RECORDING_MB", 2));
    for _ in 0..10 {
        owner.call("play", json!({ "input": vec![json!({ "key": "F9" }); 5000] }));
    }
    let (started, mut samples) = (Instant::now(), Vec::new());
    let checks = soak::soak(
        &owner,
        |_| started.elapsed().as_secs() < seconds,
        |game, servers| {
            if started.elapsed().as_secs() >= samples.len() as u64 {
                samples.push([megabytes(game), servers.iter().map(|server| megabytes(*server)).fold(0.0, f64::max)]);
            }
        },
    );
    // A wrong reply ends the run.
    row(&format!("Eight callers for {seconds} s, none with a wrong reply"), checks as f64, "checks", None);
    for (column, process) in ["the game", "the largest server"].into_iter().enumerate() {
        let in_fifth = |fifth: usize| {
            let part = &samples[samples.len() * (fifth - 1) / 5..(samples.len() * fifth).div_ceil(5)];
            median(part.iter().map(|sample| sample[column]).collect())
        };
        row(&format!("… memory of {process} at the end"), in_fifth(5), "MB", None);
        row("… its growth since the middle", in_fifth(5) - in_fifth(3), "MB", Some(5.0));
    }
}
