//! A large history of Claude Code sessions in a sandbox.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use octet_tests::Sandbox;
use octet_tests::fixture::{ClaudeLog, Log};

pub const SESSION_BYTES: u64 = 5_000_000;
pub const MODEL: &str = "claude-opus-4-6";
const SESSIONS: u32 = 200;

/// A history that is laid down in two steps, so that a tenth of it can be timed too.
pub enum History {
    MadeUp,
    /// The files below a folder of projects, which is only read.
    Copied {
        projects: PathBuf,
        tenth: Vec<PathBuf>,
        rest: Vec<PathBuf>,
    },
}

impl History {
    pub fn of(folder: &Path) -> Result<Self> {
        let projects = folder.join("projects");
        let mut tenth = files_below(&projects)?;
        ensure!(tenth.len() >= 10, "{} has fewer than ten logs", projects.display());
        tenth.sort();
        let (total, mut bytes) = (size(&tenth)?, 0);
        let mut count = 0;
        while bytes < total / 10 {
            bytes += fs_err::metadata(&tenth[count])?.len();
            count += 1;
        }
        let rest = tenth.split_off(count);
        Ok(Self::Copied { projects, tenth, rest })
    }

    pub fn add_a_tenth(&self, sandbox: &Sandbox) -> Result<()> {
        match self {
            Self::MadeUp => make_up(sandbox, 0..SESSIONS / 10),
            Self::Copied { projects, tenth, .. } => copy(sandbox, projects, tenth),
        }
    }

    pub fn add_the_rest(&self, sandbox: &Sandbox) -> Result<()> {
        match self {
            Self::MadeUp => make_up(sandbox, SESSIONS / 10..SESSIONS),
            Self::Copied { projects, rest, .. } => copy(sandbox, projects, rest),
        }
    }
}

/// Of all the logs that the sandbox has by now.
pub fn gigabytes(sandbox: &Sandbox) -> Result<f64> {
    Ok(size(&files_below(&sandbox.claude_home().join("projects"))?)? as f64 / 1e9)
}

fn size(files: &[PathBuf]) -> Result<u64> {
    files.iter().map(|file| Ok(fs_err::metadata(file)?.len())).sum()
}

pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_below(&path)? } else { vec![path] });
    }
    Ok(files)
}

fn copy(sandbox: &Sandbox, projects: &Path, files: &[PathBuf]) -> Result<()> {
    for file in files {
        let place = sandbox.claude_home().join("projects").join(file.strip_prefix(projects)?);
        let copy = sandbox.write(place, fs_err::read(file)?);
        let copy = std::fs::File::options().append(true).open(copy)?;
        copy.set_modified(fs_err::metadata(file)?.modified()?)?;
        // Or the system would write it out during a measurement.
        copy.sync_all()?;
    }
    Ok(())
}

/// Copies of one session, each with ids of its own.
fn make_up(sandbox: &Sandbox, numbers: Range<u32>) -> Result<()> {
    let mut log = ClaudeLog::new(sandbox);
    let path = log.model(MODEL).grow_to(SESSION_BYTES).path();
    let (text, id) = (fs_err::read_to_string(&path)?, log.id());
    fs_err::remove_file(&path)?;
    let ids = ["\"msg_", "\"req_"]
        .iter()
        .flat_map(|start| text.match_indices(start).map(|(at, _)| at + start.len()));
    let places = Vec::from_iter(ids.chain(text.match_indices(&id).map(|(at, _)| at)));
    let mut bytes = text.clone().into_bytes();
    for number in numbers {
        let mark = format!("{number:08x}");
        places.iter().for_each(|&at| bytes[at..at + 8].copy_from_slice(mark.as_bytes()));
        let copy = sandbox.write(path.with_file_name(format!("{mark}{}.jsonl", &id[8..])), &bytes);
        fs_err::OpenOptions::new().append(true).open(copy)?.sync_all()?;
    }
    Ok(())
}
