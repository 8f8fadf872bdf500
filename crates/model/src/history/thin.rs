//! Which samples of a series say the most.

use crate::show::as_number;
use serde_json::Value;
use std::collections::BinaryHeap;

/// Up to `limit` places, ends first; then always the sample that lies furthest from the line through those chosen.
pub fn by_importance(samples: &[(u64, Vec<Value>)], limit: usize) -> Vec<usize> {
    let Some(last) = samples.len().checked_sub(1).filter(|last| *last > 0) else { return (0..samples.len()).collect() };
    let curves = curves(samples);
    let worst_between = |start: usize, end: usize| {
        let span = (samples[end].0 - samples[start].0) as f64;
        let error = |place: usize| {
            let along = (samples[place].0 - samples[start].0) as f64 / span;
            curves
                .iter()
                .map(|curve| (curve[place] - curve[start] - (curve[end] - curve[start]) * along).abs())
                .fold(0.0, f64::max)
        };
        // Errors too small to see count as none, so that a straight stretch is halved and not nibbled at.
        let ranked =
            (start + 1..end).map(|place| ((error(place) * 1000.0) as u64, (place - start).min(end - place), place));
        ranked.max().map(|(error, room, place)| (error, room, place, start, end))
    };
    let mut chosen = vec![0, last];
    let mut gaps: BinaryHeap<_> = worst_between(0, last).into_iter().collect();
    while let Some((_, _, place, start, end)) = gaps.pop().filter(|_| chosen.len() < limit) {
        chosen.push(place);
        gaps.extend(worst_between(start, place).into_iter().chain(worst_between(place, end)));
    }
    chosen
}

/// Every component as numbers from 0 to 1. What is no number becomes a square wave that flips at each change.
fn curves(samples: &[(u64, Vec<Value>)]) -> Vec<Vec<f64>> {
    let mut curves = Vec::new();
    for column in 0..samples[0].1.len() {
        let width = samples.iter().filter_map(|(_, row)| Some(row[column].as_array()?.len().min(4))).max().unwrap_or(1);
        for component in 0..width {
            let cells = || samples.iter().map(|(_, row)| row[column].get(component).unwrap_or(&row[column]));
            let finite = |cell: &Value| as_number(cell).filter(|number| number.is_finite());
            let (low, high) = cells()
                .filter_map(finite)
                .fold((f64::MAX, f64::MIN), |(low, high), number| (low.min(number), high.max(number)));
            let (mut previous, mut flip) = (None, false);
            let curve = cells().map(|cell| {
                flip ^= previous.replace(cell) != Some(cell);
                finite(cell).map_or(if flip { 2.0 } else { -1.0 }, |number| (number - low) / (high - low).max(0.01))
            });
            curves.push(curve.collect());
        }
    }
    curves
}
