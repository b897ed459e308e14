//! One question, whose answer takes four files to work out, with and without that answer stashed.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_common::{files, text};
use octet_host::{Host, headless};
use serde_json::{Value, json};

use super::{Options, installed};
use crate::build::output_of;

const QUESTION: &str = "In production, after how many seconds does the upload service time out? End your answer with a line that has only that number.";
const SERVICES: [&str; 8] =
    ["upload", "export", "billing", "search", "mail", "thumbnails", "audit", "login"];
const ARMS: [&str; 2] = ["without", "stashed"];

struct Outcome {
    is_right: bool,
    tokens: u64,
    answer: String,
}

pub fn run(options: &Options) -> Result<()> {
    let store = installed("attic-store")?;
    options.confirm(&format!("{} short sessions", options.runs * ARMS.len()))?;
    let (mut rows, mut json, mut failures) =
        (vec!["RUN\tARM\tGRADE\tTOKENS\tANSWER".to_owned()], Vec::new(), 0);
    for run in 1..=options.runs {
        // New each time, so that no model can know it.
        let seed = fastrand::u64(..);
        for arm in ARMS {
            let (grade, tokens, said) = match attempt(options, &store, seed, arm == "stashed") {
                Ok(Outcome { is_right, tokens, answer }) => {
                    (if is_right { "right" } else { "wrong" }, Some(tokens), answer)
                }
                Err(error) => ("error", None, format!("{error:#}")),
            };
            failures += usize::from(grade != "right");
            let shown = text::gist(&said, 120);
            rows.push(format!(
                "{run}\t{arm}\t{grade}\t{}\t{shown}",
                tokens.map_or("-".into(), |it| it.to_string())
            ));
            json.push(
                json!({"run": run, "arm": arm, "grade": grade, "tokens": tokens, "answer": said}),
            );
        }
    }
    if options.json {
        cli::print_json(&json)?;
    } else {
        cli::print(&octet_cli::table::from_tabbed(rows))?;
        cli::print(
            "\nTokens are the host's own count of all input and output. They leave out the session that made the stash.",
        )?;
    }
    ensure!(failures == 0, "{failures} of {} answers were wrong or ended in an error", json.len());
    Ok(())
}

fn attempt(options: &Options, store: &Path, seed: u64, is_stashed: bool) -> Result<Outcome> {
    let folder = tempfile::Builder::new().prefix("octet-eval").tempdir()?;
    let project = files::canonical(folder.path())?;
    let (seconds, finding) = write_project(&project, seed)?;
    let attic = |args: &[&str]| output_of(Command::new(store).args(args).current_dir(&project));
    if is_stashed {
        attic(&[
            "stash",
            "--slug",
            "upload-timeout",
            "--hook",
            "How long the upload service waits in production",
            "--body",
            &finding,
        ])?;
    }
    let mut host = headless::command(
        options.host,
        options.model.as_deref(),
        headless::Start::Fresh,
        headless::Access::Read,
    );
    host.current_dir(&project).env("ATTIC_DEFAULT_MODE", if is_stashed { "full" } else { "off" });
    let turn = headless::ask(options.host, host, QUESTION)?;
    if is_stashed {
        let stats: Value = serde_json::from_str(&attic(&["stats", "--json"])?)?;
        ensure!(
            stats["estimated_tokens"]["injected"].as_u64() > Some(0),
            "the model did not get the index; run octet doctor"
        );
    }
    let last = turn.answer.split(|c: char| !c.is_ascii_digit()).rfind(|word| !word.is_empty());
    let tokens = tokens(options.host, &turn.events).context("the host reported no tokens")?;
    Ok(Outcome { is_right: last == Some(&seconds.to_string()), tokens, answer: turn.answer })
}

fn tokens(host: Host, events: &[Value]) -> Option<u64> {
    let sum = |usage: &Value, keys: &[&str]| {
        keys.iter().filter_map(|key| usage[key].as_u64()).sum::<u64>()
    };
    let last = events.last()?;
    let total = match host {
        Host::Claude => {
            let keys =
                ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
            last["modelUsage"].as_object()?.values().map(|usage| sum(usage, &keys)).sum()
        }
        Host::Codex => sum(&last["usage"], &["input_tokens", "output_tokens"]),
    };
    Some(total).filter(|total| *total > 0)
}

/// Returns the answer, and the finding that a session would have stashed about it.
fn write_project(project: &Path, seed: u64) -> Result<(u32, String)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let write = |path: String, text: String| {
        octet_common::files::replace_shared(&project.join(path), text.as_bytes())
    };
    let (bases, factors) =
        (SERVICES.map(|_| random.u32(101..400)), SERVICES.map(|_| random.u32(3..10)));
    let (profiles, live) =
        (SERVICES.map(|_| random.usize(..bases.len())), random.usize(..factors.len()));
    for (number, service) in SERVICES.iter().enumerate() {
        write(
            format!("services/{service}.ini"),
            format!("profile = p{}\nworkers = {}\n", profiles[number], random.u32(1..30)),
        )?;
        write(
            format!("profiles/p{number}.ini"),
            format!("base_seconds = {}\nretries = {}\n", bases[number], random.u32(1..6)),
        )?;
        write(format!("regions/r{number}.ini"), format!("patience = {}\n", factors[number]))?;
    }
    write(
        "stages.ini".into(),
        format!("staging = r{}\nproduction = r{live}\n", (live + 1) % factors.len()),
    )?;
    write("README.md".into(), "A service's timeout is its profile's base_seconds, times the patience of its stage's region.\n".into())?;
    let (profile, seconds) = (profiles[0], bases[profiles[0]] * factors[live]);
    Ok((
        seconds,
        format!(
            "In production the upload service times out after {seconds} seconds: base_seconds in profiles/p{profile}.ini, times patience in regions/r{live}.ini."
        ),
    ))
}
