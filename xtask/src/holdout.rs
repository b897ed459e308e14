//! `cargo xtask holdout`: tunes on the earlier half of each person's sessions, and replays the later half.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use octet_cli::Arguments;
use octet_common::Timestamp;
use octet_host::Host;
use octet_tests::Sandbox;
use octet_transcript::{bill::Bill, format};
use serde_json::Value;

use crate::build;

pub const ABOUT: &str = "Tune on the earlier half of each person's sessions, and say what that saves of the later half. FOLDER has a host's folder for each person";

/// In percent: the pooled saving on Claude Code, and the most that anyone may lose.
const TARGET: f64 = 30.0;
const MAX_LOSS: f64 = 1.0;

struct Outcome {
    host: Host,
    usd: f64,
    percent: f64,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let checkup = build::release()?.join("usage-checkup");
    let mut people = entries(Path::new(&arguments.operands[0]));
    people.sort();
    let mut rows =
        vec![["PERSON", "SESSIONS", "LATER HALF", "SAVED", "SETTINGS"].map(String::from).to_vec()];
    let mut outcomes = Vec::new();
    for (person, host) in people.iter().flat_map(|person| Host::ALL.map(|host| (person, host))) {
        let sessions = sessions(person, host)?;
        if sessions.is_empty() {
            continue;
        }
        let (earlier, later) = sessions.split_at(sessions.len() / 2);
        let advice = tune(&checkup, person, earlier, &[])?[host.id()].take();
        let tried = if advice.is_null() { "{}".into() } else { advice.to_string() };
        let replay = tune(&checkup, person, later, &["--try", &tried])?[host.id()].take();
        let [usd, percent] =
            ["usd", "saving_percent"].map(|name| replay[name].as_f64().unwrap_or_default());
        let settings = advice["settings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it["setting"].as_str());
        let name = person.file_name().unwrap_or_default().display().to_string();
        rows.push(vec![
            name,
            sessions.len().to_string(),
            format!("${usd:.2}"),
            format!("{percent:.1}%"),
            Vec::from_iter(settings).join("; "),
        ]);
        outcomes.push(Outcome { host, usd, percent });
    }
    println!("{}", octet_cli::table::render(rows.into_iter(), |column| (1..4).contains(&column)));
    judge(&outcomes)
}

fn judge(outcomes: &[Outcome]) -> Result<()> {
    let first = outcomes.first().context("no folder there has a host's logs")?;
    let paid: f64 = outcomes.iter().map(|it| it.usd).sum();
    let pooled = outcomes.iter().map(|it| it.usd * it.percent).sum::<f64>() / paid;
    let worst = outcomes.iter().map(|it| it.percent).fold(f64::INFINITY, f64::min);
    println!("Pooled: {pooled:.1}% of ${paid:.0}. The worst: {worst:.1}%.");
    ensure!(worst >= -MAX_LOSS, "someone loses more than {MAX_LOSS}%");
    ensure!(first.host != Host::Claude || pooled >= TARGET, "the target is {TARGET}%");
    Ok(())
}

/// A person's logs, in the order of their first calls.
fn sessions(person: &Path, host: Host) -> Result<Vec<PathBuf>> {
    let mut dated: Vec<(Option<Timestamp>, PathBuf)> = Vec::new();
    for octet_transcript::LogFolder { name: folder, depth } in
        octet_transcript::format(host).folders()
    {
        let (mut paths, mut level) = (Vec::new(), vec![person.join(folder)]);
        for _ in 0..=*depth {
            level = level.iter().flat_map(|path| entries(path)).collect();
            paths.extend(level.iter().cloned());
        }
        for log in paths
            .into_iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"))
        {
            let bill = Bill::read(host, "", fs_err::File::open(&log)?)?;
            dated.extend(bill.charges.first().map(|first| (first.response.at, log)));
        }
    }
    dated.sort();
    Ok(dated.into_iter().map(|(_, log)| log).collect())
}

/// What `usage-checkup tune` says of these logs alone, with their subagents'.
fn tune(checkup: &Path, person: &Path, logs: &[PathBuf], args: &[&str]) -> Result<Value> {
    let sandbox = Sandbox::new();
    let root = sandbox.home().join("half");
    fs_err::create_dir_all(root.join("projects"))?;
    let with_subagents = logs
        .iter()
        .flat_map(|log| format(Host::Claude).agent_logs(log).into_iter().chain([log.clone()]));
    for log in with_subagents.filter(|path| path.is_file()) {
        sandbox.write(root.join(log.strip_prefix(person)?), fs_err::read(&log)?);
    }
    Ok(sandbox
        .run(checkup, ["tune", "--json", "--root"])
        .arg(root)
        .args(args)
        .output()
        .success()
        .json())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
