//! Clips that are wrong on the inside, behind a right checksum and right compression.

use crate::recordings::record;
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stage_model::filter::Vocabulary;
use stage_model::history::{self, EventFilter};
use stage_model::recording::{Clip, Recorder, Step};
use stage_model::{Result, frame::Change, view::Camera};
use std::sync::Arc;

/// A chunk as it is stored.
#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    ticks: [u64; 2],
    steps: Vec<u8>,
    columns: Vec<u8>,
}

fn pack(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

fn unpack(packed: &[u8]) -> Vec<u8> {
    zstd::decode_all(packed).unwrap()
}

fn steps_of(chunk: &Stored) -> Vec<Step> {
    let (bytes, mut steps) = (unpack(&chunk.steps), Vec::new());
    let mut rest = &bytes[..];
    while let Ok((step, later)) = postcard::take_from_bytes(rest) {
        steps.push(step);
        rest = later;
    }
    steps
}

fn packed_steps(steps: &[Step]) -> Vec<u8> {
    pack(&steps.iter().flat_map(|step| postcard::to_stdvec(step).unwrap()).collect::<Vec<u8>>())
}

/// Two short chunks, with cameras, a scene and a watch.
fn sample() -> Vec<Stored> {
    let (recording, frames) = record(4, 24, usize::MAX);
    let chunk = |ticks: std::ops::Range<usize>| {
        let (mut recorder, mut replay) = (Recorder::new(usize::MAX), recording.replay(1..=24, &|_| true));
        let mut past = Step::default();
        for frame in &frames[..ticks.end] {
            let mut step = replay.advance().unwrap().unwrap().steps[0].clone();
            let (last, node) = frame.nodes.iter().last().unwrap();
            let mut view = frame.views[0].clone();
            view.camera_2d = Some(last);
            view.camera_3d = Some(Camera { node: last, position: glam::Vec3::ONE, frustum: [glam::Vec4::W; 6] });
            let watched = Change::Watched { serial: node.serial, property: "a".into(), value: Some("[1]".into()) };
            step.changes.extend([Change::Views(Arc::new(vec![view])), Change::Scene(Some(last)), watched]);
            past.changes.append(&mut step.changes);
            past.states = frame.states.iter().map(|(id, state)| (id, state.clone())).collect();
            if frame.tick > ticks.start as u64 {
                let Step { changes, states, .. } = std::mem::take(&mut past);
                recorder.record(Step { changes, states, ..step });
            }
        }
        postcard::from_bytes(&postcard::to_stdvec(&recorder.recording().chunks[0]).unwrap()).unwrap()
    };
    vec![chunk(0..16), chunk(16..24)]
}

fn body(chunks: &[Stored]) -> Vec<u8> {
    postcard::to_stdvec(&("", Vocabulary::default(), chunks)).unwrap()
}

/// Opens a clip, and asks it every kind of question. Only one that any clip can answer may fail it.
fn question(body: &[u8]) -> Result<()> {
    let head = &Clip::default().encode()[..14];
    let Clip { recording, vocabulary, .. } =
        Clip::decode(&[head, &crc32fast::hash(body).to_le_bytes(), body].concat())?;
    let ticks = recording.clamp(None, None)?;
    for tick in [*ticks.end(), 9] {
        let Ok((frame, lag)) = recording.frame_at(Some(tick)) else { continue };
        let node = frame.nodes.iter().last().map(|(id, _)| frame.path(id));
        for query in [json!({ "detail": "full" }), json!({ "focal_node": node, "include_offscreen": true })] {
            let query = serde_json::from_value(query).unwrap();
            history::snapshot(&frame, lag, &vocabulary, &query, 800)
                .map(|picture| picture.render(picture.steps()))
                .ok();
        }
        for query in
            [json!({ "action": "subtree", "include": ["visible"] }), json!({ "action": "ancestors", "node": node })]
        {
            let query = serde_json::from_value(query).unwrap();
            history::tree(&frame, &vocabulary, &query, 800).map(|tree| tree.render(tree.steps())).ok();
        }
        history::track(&recording, node.as_deref(), &[], ticks.clone(), 500).ok();
        history::events(&recording, &EventFilter { node: node.as_deref(), kinds: &[], offset: 0 }, ticks.clone(), 500)
            .ok();
    }
    history::find(&recording, &vocabulary, "frame > 3 || distance('A', 'B') < 9", ticks.clone()).ok();
    history::track(&recording, None, &[], ticks.clone(), 500)?;
    history::compare([&recording; 2], ticks).map(drop)
}

fn garble(bytes: &mut Vec<u8>, random: &mut Rng) {
    let place = random.usize(..bytes.len());
    match random.u8(..6) {
        0 => bytes.truncate(place),
        1 => drop(bytes.splice(place..=place, postcard::to_stdvec(&(u64::MAX >> random.u8(..64))).unwrap())),
        2 => drop(bytes.remove(place)),
        3 => bytes[place] = random.u8(..4),
        _ => bytes[place] ^= 1 << random.u8(..8),
    }
}

fn whole_numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(whole_numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(whole_numbers).collect(),
        number if number.is_u64() => vec![number],
        _ => Vec::new(),
    }
}

/// Leaves them well formed: a tick, an id or a count becomes another, or a change is lost or comes too soon.
fn falsify(steps: &mut [Step], random: &mut Rng) {
    let (place, other) = (random.usize(..steps.len()), random.usize(..steps.len()));
    if random.u8(..4) == 0 {
        let change = random.usize(..steps[place].changes.len());
        let change = steps[place].changes.remove(change);
        return steps[other].changes.extend(random.bool().then_some(change));
    }
    let mut step = json!(steps[place]);
    let numbers = [random.u64(..30), random.u64(..30), 1 << 16, u32::MAX.into(), u64::MAX];
    *random.choice(whole_numbers(&mut step)).unwrap() = random.choice(numbers).into();
    steps[place] = serde_json::from_value(step).unwrap_or_default();
}

#[test]
fn no_damage_on_the_inside_makes_a_question_panic() {
    let sample = sample();
    question(&body(&sample)).unwrap();
    let cases = std::env::var("STAGE_FUZZ_TIMES").map_or(1, |times| times.parse().unwrap()) * 300;
    let refused = (0..cases).filter(|case| {
        let (mut chunks, random) = (sample.clone(), &mut Rng::with_seed(*case as u64));
        let (chunk, layer) = (&mut chunks[random.usize(..2)], random.u8(..10));
        match layer {
            0 => {}
            1 => chunk.ticks[random.usize(..2)] = random.choice([0, 5, 16, 17, 99, u64::MAX]).unwrap(),
            2..=5 => {
                let packed = if random.bool() { &mut chunk.steps } else { &mut chunk.columns };
                let mut bytes = unpack(packed);
                garble(&mut bytes, random);
                *packed = pack(&bytes);
            }
            _ => {
                let mut steps = steps_of(chunk);
                falsify(&mut steps, random);
                chunk.steps = packed_steps(&steps);
            }
        }
        let mut body = body(&chunks);
        if layer == 0 {
            garble(&mut body, random);
        }
        std::panic::catch_unwind(|| question(&body).is_err()).unwrap_or_else(|_| panic!("case {case}"))
    });
    assert!((cases / 10..cases * 9 / 10).contains(&refused.count()));
}

#[test]
fn a_small_clip_cannot_claim_much_memory_or_time() {
    let refuses = |change: &dyn Fn(&mut Stored)| {
        let mut chunks = sample();
        change(&mut chunks[1]);
        assert!(question(&body(&chunks)).unwrap_err().message.contains("damaged"));
    };
    // Gigabytes of zeros, which read as empty steps.
    refuses(&|chunk| chunk.steps.extend(pack(&vec![0; 1 << 24]).repeat(200)));
    // One record that gives a node 65,536 values.
    let record =
        postcard::to_stdvec(&(0u32, 1u32 << stage_model::state::PHYSICAL_WORDS, 1usize << 16, 0usize)).unwrap();
    refuses(&|chunk| chunk.columns = pack(&postcard::to_stdvec(&vec![(1u32, &record)]).unwrap()));
    // A node in the last slot of a table of millions.
    refuses(&|chunk| {
        let mut steps = steps_of(chunk);
        let node = steps[0].changes.iter().rev().find(|change| matches!(change, Change::Node(..))).cloned();
        let Some(Change::Node(_, node)) = node else { panic!("the first step has nodes") };
        let under_root = stage_model::node::Node { parent: 0, serial: u64::MAX, ..node };
        steps[0].changes.push(Change::Node((1 << 24) - 1, under_root));
        chunk.steps = packed_steps(&steps);
    });
}
