//! Where a hook notes why it decided nothing, for `doctor` to show.

use std::path::PathBuf;

use octet_common::{Home, Timestamp, files, text};

const MAX_BYTES: u64 = 128 << 10;

/// If this fails too, there is nobody left to tell.
pub fn note(home: &Home, message: &str) {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let binary = program.file_stem().unwrap_or_default().to_string_lossy();
    let message = text::printable(&format!("{binary}: {}", text::clip(message, 500)));
    let (path, line) = (home.error_log(), format!("{} {message}\n", Timestamp::now()));
    let size = files::append(&path, line.as_bytes()).map(|file| file.metadata());
    if matches!(size, Ok(Ok(size)) if size.len() > MAX_BYTES) {
        let _ = std::fs::rename(&path, path.with_extension("log.old"));
    }
}
