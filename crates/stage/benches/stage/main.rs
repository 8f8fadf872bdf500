//! Measures Stage against its targets and its baselines. `cargo xtask bench [SECTION…]` runs it.

mod baseline;
mod diagnose;
mod launch;
mod load;
mod matrix;
mod measure;
mod pictures;
mod reads;
mod recording;
mod scene_files;
#[path = "../../tests/e2e/support.rs"]
mod support;

const SECTIONS: &[(&str, fn())] = &[
    ("reads", reads::run),
    ("launch", launch::run),
    ("diagnose", diagnose::run),
    ("recording", recording::run),
    ("stepping", recording::stepping),
    ("scene_files", scene_files::run),
    ("pictures", pictures::run),
    ("baseline", baseline::run),
];
/// These take many minutes, and run only when named.
const LONG_SECTIONS: &[(&str, fn())] = &[("matrix", matrix::run), ("load", load::run)];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("| Measure | Result | Target | |\n|---|---|---|---|");
    let named = SECTIONS.iter().chain(LONG_SECTIONS).filter(|(name, _)| wanted.iter().any(|wanted| wanted == name));
    for (_, run) in if wanted.is_empty() { SECTIONS.iter().collect::<Vec<_>>() } else { named.collect() } {
        run();
    }
}
