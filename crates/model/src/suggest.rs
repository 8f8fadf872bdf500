//! "Did you mean" for misspelt names.

use crate::show::shorten;

/// The names most like `wanted`, best first.
pub fn near_misses<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>, limit: usize) -> Vec<&'a str> {
    let wanted = shorten(wanted, 64).to_lowercase();
    let mut best: Vec<(f64, &str)> = Vec::new();
    let mut lowered = String::new();
    for name in names {
        if name.len() > 256 || best.iter().any(|(_, kept)| *kept == name) {
            continue;
        }
        lowered.clear();
        lowered.extend(name.chars().flat_map(char::to_lowercase));
        let contained = wanted.len() > 2 && lowered.contains(&wanted);
        let score = strsim::jaro_winkler(&wanted, &lowered).max(if contained { 0.8 } else { 0.0 });
        let place = best.partition_point(|(kept, _)| *kept >= score);
        if score >= 0.8 && place < limit {
            best.insert(place, (score, name));
            best.truncate(limit);
        }
    }
    best.into_iter().map(|(_, name)| name).collect()
}

/// A sentence that calls `wanted` unknown and offers the nearest name, or a short list of all.
pub fn unknown<'a>(what: &str, wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    let advice = match near_misses(wanted, names.iter().copied(), 1).first() {
        Some(nearest) => format!(" Did you mean {nearest:?}?"),
        None if (1..=24).contains(&names.len()) => format!(" Known: {}.", names.join(", ")),
        None => String::new(),
    };
    format!("Unknown {what} {:?}.{advice}", shorten(wanted, 80))
}
