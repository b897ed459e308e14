//! `wake-all`: a tmux window for each worktree with unfinished work.

use std::{collections::HashSet, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use octet_cli::Output;
use octet_common::env;
use octet_host::Host;
use octet_notes::{Kind, Note};
use serde::Serialize;

use crate::{
    listing::{Summary, whereabouts},
    notebook::{Notebook, wake_prompt},
};

const SESSION: &str = "octet";

#[derive(Serialize)]
#[serde(transparent)]
pub struct Opened {
    windows: Vec<Window>,
    #[serde(skip)]
    dry_run: bool,
}

#[derive(Serialize)]
#[serde(transparent)]
struct Window {
    note: Summary,
    /// Its folder and its command.
    #[serde(skip)]
    description: String,
}

impl Output for Opened {
    fn text(&self) -> String {
        let verb = if self.dry_run { "Would open" } else { "Opened" };
        let mut lines =
            Vec::from_iter(self.windows.iter().map(|it| format!("{verb} {}", it.description)));
        if lines.is_empty() {
            lines.push("No project has unfinished work.".into());
        } else if !self.dry_run && env("TMUX").is_none() {
            lines.push(format!("To see them: tmux attach -t {SESSION}"));
        }
        lines.join("\n")
    }
}

pub fn run(notebook: &Notebook, host: Option<Host>, dry_run: bool) -> Result<Opened> {
    let (mut seen, mut windows) = (HashSet::new(), Vec::new());
    for note in notebook.current().filter(|note| is_unfinished(note)) {
        let folder = note.place.as_ref().map(|place| &place.worktree);
        let Some(folder) = folder.filter(|folder| folder.is_dir() && seen.insert(*folder)) else {
            continue;
        };
        let host = host.or(note.host).unwrap_or_default();
        let prompt = wake_prompt(host, &note.id);
        if !dry_run {
            open(folder, &whereabouts(note), [host.id(), &prompt])?;
        }
        let description = format!("{}: {} '{prompt}'", folder.display(), host.id());
        windows.push(Window { note: Summary::of(notebook, note), description });
    }
    Ok(Opened { windows, dry_run })
}

fn is_unfinished(note: &Note) -> bool {
    match note.kind {
        Kind::Nap | Kind::Checkpoint if note.todos().next().is_some() => {
            note.open_todos().next().is_some()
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
