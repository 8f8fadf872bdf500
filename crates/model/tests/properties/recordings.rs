use crate::world::World;
use stage_model::frame::Frame;
use stage_model::history;
use stage_model::recording::{Clip, Recorder, Recording, Wanted};

pub fn record(seed: u64, ticks: usize, cap_bytes: usize) -> (Recording, Vec<Frame>) {
    let ((mut world, first), mut recorder) = (World::new(seed), Recorder::new(cap_bytes));
    let mut frames = vec![world.frame.clone()];
    recorder.record(first);
    for _ in 1..ticks {
        recorder.record(world.tick());
        frames.push(world.frame.clone());
    }
    (recorder.recording(), frames)
}

#[track_caller]
fn assert_same(a: &Frame, b: &Frame) {
    assert_eq!((a.tick, a.time_ms, a.group_size("enemies")), (b.tick, b.time_ms, b.group_size("enemies")));
    assert!(
        a.nodes.iter().eq(b.nodes.iter()) && a.states.iter().eq(b.states.iter()) && a.views == b.views,
        "frame {}",
        a.tick
    );
}

#[test]
fn a_clip_gives_back_every_frame_to_the_bit() {
    let (recording, frames) = record(1, 2500, usize::MAX);
    let recording = Clip::decode(&Clip { recording, ..Clip::default() }.encode()).unwrap().recording;
    assert!(recording.chunks.len() > 1);
    let mut replay = recording.replay(1..=2500, Wanted::FRAMES).unwrap();
    frames.iter().for_each(|frame| assert_same(replay.advance().unwrap().unwrap().frame, frame));
    for tick in [1, 2, 777, 2048, 2049, 2050, 2500] {
        assert_same(&recording.frame_at(Some(tick)).unwrap().0, &frames[tick as usize - 1]);
    }
}

#[test]
fn the_oldest_frames_make_room_and_asking_for_them_says_so() {
    let (recording, frames) = record(2, 6500, 1);
    assert!(recording.chunks.len() <= 2);
    assert!(recording.frame_at(Some(5)).unwrap_err().message.contains("Older frames made room"));
    assert_same(&recording.frame_at(None).unwrap().0, frames.last().unwrap());
}

#[test]
fn cut_and_damaged_clips_are_refused() {
    let bytes = Clip { recording: record(3, 40, usize::MAX).0, ..Clip::default() }.encode();
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x10;
        assert!(Clip::decode(&bytes[..place]).is_err() && Clip::decode(&damaged).is_err(), "byte {place}");
    }
    let newer = [&bytes[..10], &[4, 0, 0, 0], &bytes[14..]].concat();
    assert!(Clip::decode(&newer).unwrap_err().message.contains("format version 4"));
}

#[test]
fn compare_finds_where_runs_part() {
    let ([same, again], other) = ([5, 5].map(|seed| record(seed, 50, usize::MAX).0), record(6, 50, usize::MAX).0);
    assert_eq!(history::compare([&same, &again], 1..=50).unwrap().0, None);
    assert!(history::compare([&same, &other], 1..=50).unwrap().0.is_some_and(|difference| difference.tick < 6));
}
