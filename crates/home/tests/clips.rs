//! Clip files and the crash journal, under rivals, interruptions and damage.

use stage_home::Home;
use stage_home::clips::{self, Clips, Journal, Shelf};
use stage_model::frame::Change;
use stage_model::node::{Kind, Node, ROOT, Role};
use stage_model::recording::{Clip, Recorder, Recording, SavedFile, Update};
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Three chunks of a game that is only a root.
fn recording() -> Recording {
    let kind = Kind { class: "Window".into(), ..Kind::default() };
    let root = Node {
        serial: 1,
        name: "root".into(),
        parent: ROOT,
        order: 0,
        kind: 0,
        groups: vec![],
        role: Role::Plain,
        surface: ROOT,
    };
    let (mut recorder, mut changes) =
        (Recorder::new(usize::MAX), vec![Change::Kind(0, kind.into()), Change::Node(ROOT, root)]);
    (1..=4200)
        .for_each(|tick| recorder.record(Update { tick, changes: std::mem::take(&mut changes), ..Update::default() }));
    recorder.recording().packed()
}

#[test]
fn a_damaged_journal_gives_an_unbroken_clip_of_its_latest_part() {
    let folder = tempfile::tempdir().unwrap();
    let (home, recording, mut random) = (Home::at(folder.path().into()), recording(), fastrand::Rng::with_seed(1));
    let game = home.new_game(Path::new("game")).unwrap();
    for _ in 0..40 {
        let mut journal = Journal::create(&game).unwrap();
        journal.write(&recording).and_then(|()| journal.write_about(&Clip::default())).unwrap();
        let whole = recording.chunks.iter().map(|chunk| {
            let part = game.journal().join(chunk.first_tick.to_string());
            let mut bytes = fs::read(&part).unwrap();
            let (place, harm) = (random.usize(..bytes.len()), random.u8(..6));
            match harm {
                0 => bytes.truncate(place),
                1 => bytes[place] ^= 1 << random.u8(..8),
                // Killed just before a new version took the old one's place.
                2 => fs::write(game.journal().join(format!(".tmp{place}")), &bytes).unwrap(),
                _ => {}
            }
            fs::write(part, bytes).unwrap();
            (harm > 1).then(|| chunk.clone())
        });
        let whole: Vec<_> = whole.collect();
        let from_whole_tree = |run: &[Option<_>]| {
            let run: Vec<std::sync::Arc<stage_model::recording::Chunk>> = run.iter().flatten().cloned().collect();
            Some(run[run.iter().position(|chunk| chunk.has_whole_tree())?..].to_vec())
        };
        let latest = whole.split(Option::is_none).rev().find_map(from_whole_tree);
        let salvaged = Clips(&home).salvage(&game, "crash").map(|clip| clips::read(&clip.path).unwrap().recording);
        assert!(salvaged.iter().all(|recording| recording.frame_at(None).is_ok()));
        assert!(salvaged.map(|recording| recording.chunks) == latest);
    }
}

#[test]
fn saves_at_one_moment_each_get_a_name_and_clear_what_a_killed_one_left() {
    let folder = tempfile::tempdir().unwrap();
    let (home, clip) = (Home::at(folder.path().into()), Clip { recording: recording(), ..Clip::default() });
    let left = home.folder("clips").unwrap().join(".tmpKilled");
    fs::File::create(&left).unwrap().set_modified(SystemTime::now() - Duration::from_secs(7200)).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| Clips(&home).save(&clip, Shelf::Saved, "same", false).unwrap());
        }
    });
    assert!(Clips(&home).list().unwrap().len() == 8 && !left.exists());
    assert!(Clips(&home).save(&clip, Shelf::Saved, "same", true).is_err());
}

#[test]
fn a_crash_clip_has_all_the_saves_of_the_start_or_none() {
    let folder = tempfile::tempdir().unwrap();
    let (home, user) = (Home::at(folder.path().join("home")), folder.path().join("user"));
    for file in ["slots/1.sav", "logs/godot.log", "slots/logs"] {
        fs::create_dir_all(user.join(file).parent().unwrap()).unwrap();
        fs::write(user.join(file), file).unwrap();
    }
    let game = home.new_game(Path::new("game")).unwrap();
    let mut journal = Journal::create(&game).unwrap();
    journal.write_saves(&stage_home::saves::read(&user).unwrap().into()).unwrap();
    journal.write(&recording()).and_then(|()| journal.write_about(&Clip::default())).unwrap();
    let clip = clips::read(&Clips(&home).salvage(&game, "crash").unwrap().path).unwrap();
    assert_eq!(
        *clip.saves,
        ["slots/1.sav", "slots/logs"].map(|path| SavedFile { path: path.into(), bytes: path.into() })
    );

    fs::write(user.join("world"), vec![0; 9 << 20]).unwrap();
    assert_eq!(stage_home::saves::read(&user), None);
}
