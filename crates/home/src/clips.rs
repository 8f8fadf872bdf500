//! Clip files, and the journal from which a crashed game's clip is put together.

use crate::game_dir::GameDir;
use crate::home::Home;
use crate::replace::{FileKind, write_atomically, write_beside};
use stage_model::recording::{Clip, Recording, SIGNATURE, SavedFile};
use stage_model::show::shorten;
use stage_model::{Doing, Failure, Result, fail, refuse, suggest};
use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const EXTENSION: &str = "stageclip";
/// The oldest automatic clips go when all of them take more than this.
const AUTOMATIC_BYTES: u64 = 256 << 20;
const MAX_FILE_BYTES: u64 = 4 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    /// Kept until someone deletes them.
    Saved,
    Automatic,
}

pub struct Stored {
    pub name: String,
    pub shelf: Shelf,
    pub path: PathBuf,
    pub metadata: fs::Metadata,
}

pub struct Clips<'a>(pub &'a Home);

impl Clips<'_> {
    fn folder(&self, shelf: Shelf) -> Result<PathBuf> {
        self.0.swept_folder(if shelf == Shelf::Saved { "clips" } else { "clips/automatic" })
    }

    /// Latest first.
    pub fn list(&self) -> Result<Vec<Stored>> {
        let mut clips = Vec::new();
        for shelf in [Shelf::Saved, Shelf::Automatic] {
            let files = fs::read_dir(self.folder(shelf)?).doing("list the clips")?.flatten();
            clips.extend(
                files.filter(|file| file.path().extension().is_some_and(|ending| ending == EXTENSION)).filter_map(
                    |file| {
                        Some(Stored {
                            name: file.path().file_stem()?.to_str()?.into(),
                            shelf,
                            path: file.path(),
                            metadata: file.metadata().ok()?,
                        })
                    },
                ),
            );
        }
        clips.sort_by_key(|clip| std::cmp::Reverse(clip.metadata.modified().ok()));
        Ok(clips)
    }

    pub fn named(&self, name: &str) -> Result<Stored> {
        let clips = self.list()?;
        let unknown = format!(
            "{} history list names them.",
            suggest::unknown("clip", name, clips.iter().map(|clip| clip.name.as_str()))
        );
        clips.into_iter().find(|clip| clip.name == name).ok_or_else(|| Failure::new(unknown))
    }

    /// A name that is asked for and taken is an error; one that Stage chose gets a number.
    pub fn save(&self, clip: &Clip, shelf: Shelf, name: &str, asked_for: bool) -> Result<Stored> {
        if name.is_empty() || name.len() > 100 || !name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c)) {
            refuse!("A clip's name is up to 100 letters, digits, spaces, _ and -, not {:?}.", shorten(name, 40));
        }
        let (folder, taken) = (self.folder(shelf)?, self.list()?);
        let mut file =
            write_beside(&folder.join(name), &clip.encode(), FileKind::PrivateLasting).doing("save the clip")?;
        let mut free = name.to_string();
        for number in 2.. {
            if taken.iter().all(|clip| clip.name != free) {
                match file.persist_noclobber(folder.join(format!("{free}.{EXTENSION}"))) {
                    // Another caller took the name meanwhile.
                    Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => file = refusal.path,
                    outcome => {
                        outcome.doing("save the clip")?;
                        break;
                    }
                }
            }
            if asked_for {
                fail!("There is a clip {name:?} already. Choose another name, or delete it first.");
            }
            free = format!("{name}-{number}");
        }
        let mut total = 0;
        for (place, clip) in self.list()?.into_iter().filter(|clip| clip.shelf == Shelf::Automatic).enumerate() {
            total += clip.metadata.len();
            if place > 0 && total > AUTOMATIC_BYTES {
                fs::remove_file(clip.path).ok();
            }
        }
        self.named(&free)
    }

    /// Turns what an ended game journalled into a clip.
    pub fn salvage(&self, game: &GameDir, name: &str) -> Option<Stored> {
        let mut clip = read(&game.journal().join(ABOUT)).ok()?;
        let files = fs::read_dir(game.journal()).ok()?.flatten();
        // A write that the crash interrupted has left a file of another name.
        let parts = files.filter(|file| file.file_name().to_string_lossy().parse::<u64>().is_ok());
        let mut chunks: Vec<_> =
            parts.filter_map(|file| read(&file.path()).ok()).flat_map(|part| part.recording.chunks).collect();
        chunks.sort_by_key(|chunk| chunk.first_tick);
        // A recording has no gaps, and its end matters most.
        let mut runs = chunks.chunk_by(|earlier, later| later.follows(earlier)).rev();
        clip.recording.chunks =
            runs.find_map(|run| Some(run[run.iter().position(|chunk| chunk.has_whole_tree())?..].to_vec()))?;
        clip.saves = read(&game.journal().join(SAVES)).map(|part| part.saves).unwrap_or_default();
        self.save(&clip, Shelf::Automatic, name, false).ok()
    }
}

/// Whether a clip is given by its file, and not by its name.
pub fn is_path(clip: &str) -> bool {
    clip.contains(['/', '\\']) || clip.ends_with(EXTENSION)
}

pub fn read(path: &Path) -> Result<Clip> {
    match fs::metadata(path) {
        Ok(file) if !file.is_file() => fail!("{} is not a Stage clip.", path.display()),
        Ok(file) if file.len() > MAX_FILE_BYTES => {
            fail!("{} is not a Stage clip, which has at most {} GB.", path.display(), MAX_FILE_BYTES >> 30)
        }
        _ => {}
    }
    let read_if_signed = |mut file: fs::File| {
        let mut bytes = Vec::new();
        (&file).take(SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
        if bytes == SIGNATURE {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    let bytes = fs::File::open(path).and_then(read_if_signed).doing(format_args!("read {}", path.display()))?;
    Clip::decode(&bytes).map_err(|failure| Failure::new(format!("{} {failure}", path.display())))
}

const ABOUT: &str = "about";
const SAVES: &str = "saves";

/// Mirrors a recording on disk, one file for each chunk, writing only what is new.
pub struct Journal {
    folder: PathBuf,
    /// By each written chunk's first tick, its last tick and its size.
    written: BTreeMap<u64, (u64, usize)>,
}

impl Journal {
    pub fn create(game: &GameDir) -> Result<Self> {
        fs::remove_dir_all(game.journal()).ok();
        fs::create_dir(game.journal()).doing("create the journal")?;
        Ok(Self { folder: game.journal(), written: BTreeMap::new() })
    }

    pub fn write_saves(&self, saves: &Arc<[SavedFile]>) -> Result<()> {
        write_atomically(&self.folder.join(SAVES), &Clip { saves: saves.clone(), ..Clip::default() }.encode())
    }

    /// `about` is a clip without a recording or saves.
    pub fn write_about(&self, about: &Clip) -> Result<()> {
        write_atomically(&self.folder.join(ABOUT), &about.encode())
    }

    pub fn write(&mut self, recording: &Recording) -> Result<()> {
        for chunk in &recording.chunks {
            let extent = (chunk.last_tick, chunk.bytes());
            if self.written.insert(chunk.first_tick, extent) != Some(extent) {
                let part = Clip { recording: Recording { chunks: vec![chunk.clone()] }, ..Clip::default() };
                write_atomically(&self.folder.join(chunk.first_tick.to_string()), &part.encode())?;
            }
        }
        let kept = self.written.split_off(&recording.chunks.first().map_or(0, |chunk| chunk.first_tick));
        for first_tick in std::mem::replace(&mut self.written, kept).into_keys() {
            fs::remove_file(self.folder.join(first_tick.to_string())).ok();
        }
        Ok(())
    }
}
