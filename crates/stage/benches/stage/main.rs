//! Measures Stage against its targets and its baselines. `cargo xtask bench [SECTION…]` runs it.

mod baseline;
mod diagnose;
mod launch;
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

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("| Measure | Result | Target | |\n|---|---|---|---|");
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}
