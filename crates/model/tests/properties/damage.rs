//! Clips that are wrong on the inside, behind a right checksum and right compression.

use crate::world::World;
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::json;
use stage_model::history::{self, EventFilter};
use stage_model::recording::{Clip, Recorder, SIGNATURE, Update};
use stage_model::{Result, frame::Change, view::Camera};
use std::sync::Arc;

/// Whether it is compressed, and its bytes.
type Part = (bool, Vec<u8>);

/// A chunk of version 3.
#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    ticks: [u64; 2],
    whole_tree: Option<Part>,
    parts: [Part; 5],
    blocks: Vec<(u32, Part)>,
}

/// A clip of version 2: its transcript, its vocabulary, and each chunk's ticks and two parts.
type Version2 = (String, [Vec<String>; 3], Vec<([u64; 2], [Vec<u8>; 2])>);

fn pack(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

/// Two short chunks, with cameras, a scene and a watch. The second has the whole tree too.
fn sample() -> Vec<Stored> {
    let (mut world, mut update) = World::new(4);
    let mut recorder = Recorder::new(usize::MAX);
    for tick in 1..=24 {
        let last = world.frame.nodes.iter().last().unwrap().0;
        let mut view = world.frame.views[0].clone();
        view.camera_2d = Some(last);
        view.camera_3d = Some(Camera { node: last, position: glam::Vec3::ONE, frustum: [glam::Vec4::W; 6] });
        let watched = Change::Watched { id: last, property: "a".into(), value: Some("[1]".into()) };
        update.changes.extend([Change::Views(Arc::new(vec![view])), Change::Scene(Some(last)), watched]);
        let idle = Update { tick: update.tick, time_ms: update.time_ms, ..Update::default() };
        recorder.record(std::mem::replace(&mut update, world.tick()));
        if tick == 16 {
            (0..2048).for_each(|_| recorder.record(idle.clone()));
        }
    }
    let chunks: Vec<Stored> =
        postcard::from_bytes(&postcard::to_stdvec(&recorder.recording().chunks).unwrap()).unwrap();
    assert_eq!(chunks.len(), 2);
    chunks
}

fn body(chunks: &[Stored]) -> Vec<u8> {
    let about = json!({ "transcript": "", "classes": [], "groups": [], "scripts": [] });
    postcard::to_stdvec(&(about.to_string(), Vec::<()>::new(), chunks)).unwrap()
}

/// Opens a clip, and asks it every kind of question. Only one that any clip can answer may fail it.
fn question(version: u32, body: &[u8]) -> Result<()> {
    let Clip { recording, vocabulary, .. } =
        Clip::decode(&[SIGNATURE, &version.to_le_bytes()[..], &crc32fast::hash(body).to_le_bytes(), body].concat())?;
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
    let Some(place) = random.choice(0..bytes.len()) else { return };
    match random.u8(..6) {
        0 => bytes.truncate(place),
        1 => drop(bytes.splice(place..=place, postcard::to_stdvec(&(u64::MAX >> random.u8(..64))).unwrap())),
        2 => drop(bytes.remove(place)),
        3 => bytes[place] = random.u8(..4),
        _ => bytes[place] ^= 1 << random.u8(..8),
    }
}

/// How many of so many damaged clips are refused, as a share. None may panic.
fn share_refused(version: u32, cases: usize, damaged: impl Fn(&mut Rng) -> Vec<u8>) -> f64 {
    let cases = std::env::var("STAGE_FUZZ_TIMES").map_or(1, |times| times.parse().unwrap()) * cases;
    let refused = (0..cases).filter(|case| {
        let body = damaged(&mut Rng::with_seed(*case as u64));
        std::panic::catch_unwind(|| question(version, &body).is_err()).unwrap_or_else(|_| panic!("case {case}"))
    });
    refused.count() as f64 / cases as f64
}

#[test]
fn no_damage_on_the_inside_makes_a_question_panic() {
    let sample = sample();
    question(3, &body(&sample)).unwrap();
    let share = share_refused(3, 300, |random| {
        let mut chunks = sample.clone();
        let (Stored { ticks, whole_tree, parts, blocks }, layer) = (&mut chunks[random.usize(..2)], random.u8(..10));
        if layer == 1 {
            ticks[random.usize(..2)] = random.choice([0, 5, 16, 17, 99, u64::MAX]).unwrap();
        } else if layer > 1 {
            let all: Vec<_> =
                whole_tree.iter_mut().chain(parts).chain(blocks.iter_mut().map(|(_, part)| part)).collect();
            let (is_packed, bytes) = random.choice(all).unwrap();
            if std::mem::take(is_packed) {
                *bytes = zstd::decode_all(&bytes[..]).unwrap();
            }
            garble(bytes, random);
        }
        let mut body = body(&chunks);
        if layer == 0 {
            garble(&mut body, random);
        }
        body
    });
    assert!((0.1..0.9).contains(&share), "{share}");
}

#[test]
fn nor_does_damage_to_a_clip_that_is_migrated() {
    let body = &include_bytes!("../../../stage/tests/stored/version-2-rich.stageclip")[18..];
    question(2, body).unwrap();
    let sample: Version2 = postcard::from_bytes(body).unwrap();
    let share = share_refused(2, 60, |random| {
        let mut clip = sample.clone();
        let part = &mut random.choice(&mut clip.2).unwrap().1[random.usize(..2)];
        let mut bytes = zstd::decode_all(&part[..]).unwrap();
        garble(&mut bytes, random);
        *part = pack(&bytes);
        postcard::to_stdvec(&clip).unwrap()
    });
    assert!((0.1..0.99).contains(&share), "{share}");
}

#[test]
fn a_small_clip_cannot_claim_much_memory_or_time() {
    let refuses = |change: &dyn Fn(&mut Stored)| {
        let mut chunks = sample();
        change(&mut chunks[1]);
        assert!(question(3, &body(&chunks)).unwrap_err().message.contains("damaged"));
    };
    // Gigabytes of zeros, which read as updates.
    refuses(&|chunk| chunk.parts[1] = (true, pack(&vec![0; 1 << 24]).repeat(200)));
    // A node in the last slot of a table of millions: in update 0, with its serial, name, parent and so on.
    let node = (0u32, 1u32, (1u32 << 24) - 1, u64::MAX, "Far", [0u32; 3], Vec::<()>::new(), 2u32, 0u32);
    refuses(&|chunk| chunk.parts[0] = (false, postcard::to_stdvec(&node).unwrap()));
}
