//! `attic-store`: project findings that outlast the chat, in Attic's own `.attic/` format.
//!
//! An [`attic::Attic`] is the folder, whose files have a [`format`]. The [`commands`] change it only
//! through a [`writer::Writer`]. The hook ([`on_event`]) gives the model the [`rules`] of the session's
//! [`level`] and a [`digest`] of the index, and runs the commands behind the skills.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod attic;
mod commands;
mod digest;
mod evidence;
mod format;
mod level;
mod lock;
mod on_event;
mod options;
mod rules;
mod writer;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Format, Output, Program};
use octet_common::Home;
use octet_session::hook::Handler;
use serde::Serialize;

use crate::{commands::Outcome, options::Options, writer::Refused};

const REFUSED: u8 = 2;
const INVALID: u8 = 3;

const PROGRAM: Program<Options> = Program {
    name: "attic-store",
    about: "Keeps a project's findings in .attic/, where they outlast /compact, /clear and the session.",
    commands: options::COMMANDS,
    notes: "Exit codes: 0 done, 1 an error, 2 a secret was refused, 3 validation failed.",
    examples: &[
        r#"attic-store stash --title "Login retries twice" --files src/auth.rs --body "Because …""#,
        "cargo test 2>&1 | attic-store stash --kind output --slug test-run",
        "attic-store recall test-run --grep panicked",
    ],
    failure: 1,
    hook: Some(&Handler::new(on_event::run)),
    run,
};

octet_session::entry!(PROGRAM);

fn run(home: Home, Options { command, folder, format }: Options) -> Result<u8> {
    let outcome = match command.and_then(|it| commands::run(&home, it, &folder.resolve()?)) {
        Ok(outcome) => outcome,
        Err(error) => return fail(error, format),
    };
    match &outcome {
        Outcome::Merged {} if format == Format::Text => {}
        Outcome::Review(_) | Outcome::Validation(_) => cli::show(&outcome, format)?,
        _ => cli::show(&Success { outcome: &outcome, ok: true }, format)?,
    }
    let is_invalid = matches!(outcome, Outcome::Validation(validation) if !validation.ok);
    Ok(if is_invalid { INVALID } else { cli::SUCCESS })
}

#[derive(Serialize)]
struct Success<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    ok: bool,
}

impl Output for Success<'_> {
    fn text(&self) -> String {
        self.outcome.text()
    }
}

#[derive(Serialize)]
struct Failure {
    ok: bool,
    refused: bool,
    error: String,
}

/// A script that was written for Attic looks for the error on standard output.
fn fail(error: anyhow::Error, format: Format) -> Result<u8> {
    let refused = error.is::<Refused>();
    if format == Format::Json {
        cli::print_json(&Failure { ok: false, refused, error: format!("{error:#}") })?;
    }
    if !refused {
        return Err(error);
    }
    cli::note(&format!("REFUSED: {error}"));
    Ok(REFUSED)
}
