//! What only Windows needs.

use std::io;
use std::os::windows::io::AsRawHandle;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

/// A child gets every inheritable handle, whatever its own streams are. One that outlived this process would hold
/// its output open, and whoever reads that would wait for the game's end. `Stdio::inherit` still works: it copies.
#[allow(unsafe_code, reason = "the standard library cannot change a handle's flags")]
pub fn keep_standard_handles_from_children() {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: takes no memory, and only fails for a null handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
