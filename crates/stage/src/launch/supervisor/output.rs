//! The engine's own output, kept in the game's folder.

use stage_home::game_dir::GameDir;
use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};

const OUTPUT_BYTES: usize = 1 << 20;

/// Keeps the last megabyte or so.
pub fn keep_output(mut pipe: PipeReader, game: &GameDir, echo: bool) -> io::Result<()> {
    let (mut file, mut written, mut buffer) = (File::create(game.output())?, 0, vec![0; 1 << 16]);
    loop {
        let count = pipe.read(&mut buffer)?;
        if count == 0 {
            return Ok(());
        }
        if echo {
            io::stdout().write_all(&buffer[..count]).ok();
        }
        // Failures are passed over: the pipe must be drained, or the game would block.
        if written > OUTPUT_BYTES {
            let old = fs::read(game.output()).unwrap_or_default();
            file = File::create(game.output()).unwrap_or(file);
            written = file.write(&old[old.len().saturating_sub(OUTPUT_BYTES / 16)..]).unwrap_or(0);
        }
        file.write_all(&buffer[..count]).ok();
        written += count;
    }
}
