//! `cargo xtask bench`: whole processes, timed against their targets.
//!
//! Each of the [`PARTS`] measures in an [`Installation`] of its own, and gives rows of one [`table`].

mod carry;
mod commands;
mod growth;
mod history;
mod hooks;
mod installation;
mod peers;
mod process;
mod reports;
mod table;
mod turn;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use octet_cli::{Arguments, Flag};

use self::installation::Installation;
use self::table::Row;
use crate::build;

pub const ABOUT: &str = "Time the hooks, a turn and the reports, and fail if a target is missed";
pub const FLAGS: &[Flag] = &[
    Flag::text("runs", "N", "Runs of each hook; slower work gets fewer. Default: 100"),
    Flag::path("programs", "FOLDER", "Time these programs, and build none"),
    Flag::path("baseline", "FOLDER", "The programs of 6bbaca6, to compare a whole turn with"),
    Flag::path(
        "history",
        "FOLDER",
        "Report on a copy of this folder's projects, not on a made-up 1 GB",
    ),
    Flag::path("transcripts", "FOLDER", "Also score the carry-over at the compactions below this"),
];
pub const PARTS: &[&str] = &["hooks", "turn", "reports", "growth", "commands", "carry"];

type Part = fn(&Bench) -> Result<Vec<Row>>;
/// In the order of [`PARTS`].
const MEASURES: [Part; PARTS.len()] =
    [hooks::rows, turn::rows, reports::rows, growth::rows, commands::rows, carry::rows];

/// What all parts share.
struct Bench {
    programs: PathBuf,
    baseline: Option<PathBuf>,
    history: Option<PathBuf>,
    transcripts: Option<PathBuf>,
    runs: usize,
    /// The probe that does nothing.
    empty: PathBuf,
    /// The probe that reports memory and CPU time, where the system tells them.
    usage: Option<PathBuf>,
}

impl Bench {
    fn install(&self) -> Result<Installation> {
        Installation::new(&self.programs, &[])
    }

    /// Slower work runs once for every so many runs of a hook.
    fn runs_over(&self, divisor: usize) -> usize {
        self.runs.div_ceil(divisor)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let runs = arguments.value("runs")?.unwrap_or(100);
    ensure!(runs > 0, "--runs has to be at least 1");
    let only = arguments.operand();
    ensure!(only.is_none_or(|it| PARTS.contains(&it)), "the parts are {}", PARTS.join(", "));
    let folder = |flag| arguments.path(flag).map(existing).transpose();
    let bench = Bench {
        baseline: folder("baseline")?,
        history: folder("history")?,
        transcripts: folder("transcripts")?,
        programs: folder("programs")?.map_or_else(build::release, Ok)?,
        runs,
        empty: probe("empty")?,
        usage: cfg!(unix).then(|| probe("usage")).transpose()?,
    };

    let mut rows = Vec::new();
    for (name, measure) in PARTS.iter().zip(MEASURES) {
        if only.is_none_or(|it| it == *name) {
            eprintln!("==> {name}");
            rows.extend(measure(&bench)?);
        }
    }
    table::print(&rows);
    let misses: Vec<_> = rows.iter().filter(|row| !row.is_met()).map(|row| &*row.work).collect();
    ensure!(misses.is_empty(), "these miss their targets:\n  {}", misses.join("\n  "));
    Ok(())
}

/// As a whole path, since programs run in a throwaway project.
pub fn existing(folder: &Path) -> Result<PathBuf> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    Ok(std::path::absolute(folder)?)
}

/// Static, as the hooks are.
fn probe(name: &str) -> Result<PathBuf> {
    let (mut rustc, program) = build::probe(name);
    let status = rustc.args(build::rustflags()).status().context("cannot start rustc")?;
    ensure!(status.success(), "the {name} probe does not build");
    Ok(program)
}
