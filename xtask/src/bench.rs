//! `cargo xtask bench`: every hook as a whole process, against an empty program.
//!
//! [`cases`], [`commands`], [`history`] and [`growth`] say what is timed, and [`installation`] times it.

mod cases;
mod commands;
mod growth;
mod history;
mod installation;
mod peers;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use octet_cli::{Arguments, Flag};

use self::installation::{Installation, Measured, Path, Timed};
use crate::build;

pub const ABOUT: &str = "Time every hook against an empty program, and fail if a target is missed";
pub const FLAGS: &[Flag] =
    &[Flag::text("runs", "N", "Runs of each usual path; a rare path gets a fifth. Default: 500")];

const SIZES: [(&str, u64); 3] = [("100 KB", 100_000), ("5 MB", 5_000_000), ("500 MB", 500_000_000)];
const MAX_RATIO: f64 = 1.2;
const MAX_RATIO_OF_A_RENDER: f64 = 1.15;
const MAX_MEMORY: u64 = 8_000_000;

pub fn run(arguments: &Arguments) -> Result<()> {
    let runs = arguments.value("runs")?.unwrap_or(500);
    let filter = arguments.operand().unwrap_or_default();
    let release = build::release()?;
    let (empty, peak) = (probe("empty")?, cfg!(unix).then(|| probe("peak")).transpose()?);
    let mut columns = Vec::new();
    for (label, bytes) in SIZES {
        eprintln!("==> Transcripts of {label}");
        let mut octet = Installation::new(&release, &empty, peak.as_deref(), runs, filter);
        cases::all(&mut octet, bytes)?;
        columns.push(octet.results);
    }
    if !columns[0].is_empty() {
        print(&columns);
    }
    eprintln!("==> Commands");
    let mut octet = Installation::new(&release, &empty, peak.as_deref(), runs, filter);
    commands::all(&mut octet)?;
    history::reports(&mut octet)?;
    growth::all(&mut octet)?;
    let Installation { commands, misses: others, .. } = octet;
    ensure!(columns[0].len() + commands.len() > 0, "no case has {filter:?} in its name");
    println!("\n| Command | Time | Target |\n|---|---|---|");
    for Timed { name, ms, target_ms } in &commands {
        let target = target_ms.map(|ms| format!("{ms:.2} ms")).unwrap_or_default();
        println!("| {name} | {ms:.2} ms | {target} |");
    }

    let missed = |case: &&Measured| {
        let most = if case.name.contains("a render") { MAX_RATIO_OF_A_RENDER } else { MAX_RATIO };
        case.path == Path::Usual && (case.ratio > most || case.memory > Some(MAX_MEMORY))
    };
    let misses: BTreeSet<_> =
        columns.iter().flatten().filter(missed).map(|case| &*case.name).collect();
    let slow =
        commands.iter().filter(|it| it.target_ms.is_some_and(|ms| it.ms > ms)).map(|it| &*it.name);
    let misses =
        Vec::from_iter(misses.into_iter().chain(slow).chain(others.iter().map(String::as_str)));
    ensure!(misses.is_empty(), "over the target:\n  {}", misses.join("\n  "));
    Ok(())
}

/// Static, as the hooks are.
fn probe(name: &str) -> Result<PathBuf> {
    let (mut rustc, program) = build::probe(name);
    let status = rustc.args(build::rustflags()).status().context("cannot start rustc")?;
    ensure!(status.success(), "the {name} probe does not build");
    Ok(program)
}

fn print(columns: &[Vec<Measured>]) {
    let sizes = SIZES.map(|(label, _)| label).join(" | ");
    for path in [Path::Usual, Path::Rare] {
        println!("| {path:?} path | {sizes} | Memory |\n|---|---|---|---|---|");
        for (row, case) in columns[0].iter().enumerate().filter(|(_, case)| case.path == path) {
            let cases = || columns.iter().map(|column| &column[row]);
            let cells: Vec<_> =
                cases().map(|case| format!("{:.2} ms, {:.2}×", case.hook_ms, case.ratio)).collect();
            let memory = cases().filter_map(|case| case.memory).max();
            let memory = memory.map_or("?".into(), |bytes| format!("{:.1} MB", bytes as f64 / 1e6));
            println!("| {} | {} | {memory} |", case.name, cells.join(" | "));
        }
        println!();
    }
    let empty = columns.iter().flatten().map(|case| case.empty_ms).collect();
    println!("The empty program took {:.2} ms.", installation::median(empty));
}
