//! `wake-all`: a tmux window for each worktree with unfinished work.

use std::{collections::HashSet, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use octet_common::env;
use octet_host::{Host, Slash};
use octet_notes::{Kind, Note};

use crate::{Page, listing, notebook::Notebook};

const SESSION: &str = "octet";

pub fn run(notebook: &Notebook, host: Option<Host>, dry_run: bool) -> Result<Page> {
    let (mut seen, mut lines, mut json) = (HashSet::new(), Vec::new(), Vec::new());
    for note in notebook.current().filter(|note| is_unfinished(note)) {
        let folder = note.place.as_ref().map(|place| &place.worktree);
        let Some(folder) = folder.filter(|folder| folder.is_dir() && seen.insert(*folder)) else {
            continue;
        };
        let host = host.or(note.host).unwrap_or_default();
        let prompt = format!("{} {}", Slash::Wake.on(host), note.id);
        if !dry_run {
            open(folder, &listing::whereabouts(note), [host.id(), &prompt])?;
        }
        let verb = if dry_run { "Would open" } else { "Opened" };
        lines.push(format!("{verb} {}: {} '{prompt}'", folder.display(), host.id()));
        json.push(listing::fields(notebook, note));
    }
    if lines.is_empty() {
        lines.push("No project has unfinished work.".into());
    } else if !dry_run && env("TMUX").is_none() {
        lines.push(format!("To see them: tmux attach -t {SESSION}"));
    }
    Ok(Page { text: lines.join("\n"), json: json.into() })
}

fn is_unfinished(note: &Note) -> bool {
    match note.kind {
        Kind::Nap | Kind::Checkpoint if note.todos().next().is_some() => {
            listing::open_todos(note) > 0
        }
        _ => !note.woken,
    }
}

fn open(folder: &Path, name: &str, command: [&str; 2]) -> Result<()> {
    let tmux = |args: &[&str]| {
        Command::new("tmux").args(args).current_dir(folder).output().context("cannot start tmux")
    };
    let target = format!("={SESSION}:");
    let start: &[&str] = match env("TMUX") {
        Some(_) => &["new-window", "-d"],
        None if tmux(&["has-session", "-t", &target])?.status.success() => {
            &["new-window", "-d", "-t", &target]
        }
        None => &["new-session", "-d", "-s", SESSION],
    };
    // tmux would run `#(…)` in a path or a name. So the window takes our own folder, and a plain name.
    let name = name.replace(|c: char| !c.is_alphanumeric(), "-");
    let output = tmux(&[start, &["-n", &name], &command].concat())?;
    ensure!(output.status.success(), "tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}
