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
use octet_cli::Program;
use octet_common::{Home, text::printable_lines};
use octet_session::hook::Handler;
use serde_json::json;

use crate::{options::Options, writer::Refused};

const NAME: &str = "attic-store";

const PROGRAM: Program<Options> = Program {
    name: NAME,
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

fn run(home: Home, options: Options) -> Result<u8> {
    let outcome = options.folder().and_then(|folder| commands::run(&home, &options, &folder));
    let mut page = match outcome {
        Ok(page) => page,
        Err(error) => return fail(error, options.has("json")),
    };
    if options.has("json") {
        if let Some(fields) = page.json.as_object_mut() {
            fields.entry("ok").or_insert(true.into());
        }
        cli::print_json(&page.json)?;
    } else if !page.text.is_empty() {
        cli::print(&printable_lines(&page.text))?;
    }
    Ok(page.code)
}

/// A script that was written for Attic looks for the error on standard output.
fn fail(error: anyhow::Error, as_json: bool) -> Result<u8> {
    let is_refused = error.is::<Refused>();
    if as_json {
        let message = format!("{error:#}");
        cli::print_json(&json!({"ok": false, "refused": is_refused, "error": message}))?;
    }
    if !is_refused {
        return Err(error);
    }
    cli::note(&format!("REFUSED: {error}"));
    Ok(2)
}
