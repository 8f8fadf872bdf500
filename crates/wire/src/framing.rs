//! A message is four bytes of length, little-endian, then that much JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, Read, Write};
use std::net::TcpStream;

pub const HELLO_BYTES: usize = 1 << 10;
pub const REQUEST_BYTES: usize = 1 << 20;
pub const RESPONSE_BYTES: usize = 1 << 28;

/// Nothing is written if the message is over the limit; the error's kind is then `InvalidInput`.
pub fn write(stream: &mut impl Write, message: &impl Serialize, limit: usize) -> io::Result<()> {
    let mut bytes = vec![0; 4];
    serde_json::to_writer(&mut bytes, message)?;
    let length = bytes.len() - 4;
    if length > limit {
        return Err(too_long(length, limit));
    }
    bytes[..4].copy_from_slice(&(length as u32).to_le_bytes());
    stream.write_all(&bytes)
}

pub fn read<T: DeserializeOwned>(stream: &mut impl Read, limit: usize) -> io::Result<T> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > limit {
        return Err(too_long(length, limit));
    }
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes)?)
}

fn too_long(length: usize, limit: usize) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("{length} bytes are more than the limit of {limit}"))
}

/// Whether a read gave up waiting. Systems differ in what they call that.
pub fn timed_out(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}

/// Whether the stream is open with nothing to read, found without waiting.
pub fn is_quiet(stream: &TcpStream) -> bool {
    let quiet = stream.set_nonblocking(true).is_ok() && stream.peek(&mut [0]).is_err_and(|error| timed_out(&error));
    stream.set_nonblocking(false).is_ok() && quiet
}
