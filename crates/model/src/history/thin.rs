//! Which samples of a series say the most.

use crate::show::as_number;
use serde_json::Value;
use std::collections::BinaryHeap;

/// Up to `limit` places, the ends and each curve's extremes first; then always the sample that lies furthest from the line through those chosen.
pub fn by_importance(samples: &[(u64, Vec<Value>)], limit: usize) -> Vec<usize> {
    let Some(last) = samples.len().checked_sub(1).filter(|last| *last > 0) else { return (0..samples.len()).collect() };
    let curves = curves(samples);
    let worst_between = |start: usize, end: usize| {
        let span = (samples[end].0 - samples[start].0) as f64;
        let error = |place: usize| {
            let along = (samples[place].0 - samples[start].0) as f64 / span;
            curves
                .iter()
                .map(|(_, curve)| (curve[place] - curve[start] - (curve[end] - curve[start]) * along).abs())
                .fold(0.0, f64::max)
        };
        // Errors too small to see count as none, so that a straight stretch is halved and not nibbled at.
        let ranked =
            (start + 1..end).map(|place| ((error(place) * 1000.0) as u64, (place - start).min(end - place), place));
        ranked.max().map(|(error, room, place)| (error, room, place, start, end))
    };
    let mut chosen = vec![0, last];
    // Curves of single numbers lead, since a track names those to learn how high they went.
    for (_, curve) in curves.iter().rev() {
        let by_height = |a: &usize, b: &usize| curve[*a].total_cmp(&curve[*b]);
        for place in [(0..=last).rev().max_by(by_height), (0..=last).min_by(by_height)].into_iter().flatten() {
            if !chosen.contains(&place) {
                chosen.push(place);
            }
        }
    }
    let mut in_order = chosen.clone();
    in_order.sort_unstable();
    let mut gaps: BinaryHeap<_> = in_order.windows(2).filter_map(|ends| worst_between(ends[0], ends[1])).collect();
    while let Some((_, _, place, start, end)) = gaps.pop().filter(|_| chosen.len() < limit) {
        chosen.push(place);
        gaps.extend(worst_between(start, place).into_iter().chain(worst_between(place, end)));
    }
    chosen
}

/// Every component as numbers from 0 to 1. What is no number becomes a square wave that flips at each change.
///
/// Each comes with whether it is a whole column, and those are last.
fn curves(samples: &[(u64, Vec<Value>)]) -> Vec<(bool, Vec<f64>)> {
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
            curves.push((width == 1, curve.collect()));
        }
    }
    curves.sort_by_key(|(is_whole, _)| *is_whole);
    curves
}
