//! `cargo xtask holdout`: tunes on the earlier half of each person's sessions, and replays the later half.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use octet_cli::{Arguments, Flag};
use octet_common::Timestamp;
use octet_host::Host;
use octet_session::tuning::Preset;
use octet_tests::Sandbox;
use octet_transcript::{LogFolder, bill::Bill, format};
use serde::Deserialize;
use serde_json::Value;

use crate::{bench, build};

pub const ABOUT: &str = "Tune on the earlier half of each person's sessions, and say what each preset saves of the later half. FOLDER has a host's folder for each person";

pub const FLAGS: &[Flag] =
    &[Flag::path("programs", "FOLDER", "Ask these programs, and build none")];

/// In percent, on Claude Code and without the light levers: what `max` has to save, and anyone may lose under `balanced`.
const MAX_SAVES: f64 = 30.0;
const MAX_LOSS: f64 = 1.0;
/// Of what `max` saves, and of the summaries that it adds.
const BALANCED_SAVES: f64 = 0.75;
const BALANCED_ADDS: f64 = 0.5;
/// The fields of the advice that are not light levers.
const HEAVY_LEVERS: [&str; 7] = [
    "compact_at",
    "compact_at_by_model",
    "automatic",
    "output_cap",
    "cache_ttl",
    "keep_warm",
    "idle_compact_at",
];

const HALF: &str = "half";

/// A later half under some settings.
#[derive(Clone, Copy, Default, Deserialize)]
struct Replay {
    usd: f64,
    saving_percent: f64,
    added_compactions: u64,
}

struct Person {
    name: String,
    sessions: usize,
    /// By preset.
    whole: [Replay; 3],
    without_light: [Replay; 3],
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let programs = arguments.path("programs").map_or_else(build::release, bench::existing)?;
    let checkup = programs.join("usage-checkup");
    let mut folders = entries(Path::new(&arguments.operands[0]));
    folders.sort();
    let mut misses = Vec::new();
    for host in Host::ALL {
        let people = folders.iter().filter_map(|it| Person::of(&checkup, it, host).transpose());
        let people = people.collect::<Result<Vec<_>>>()?;
        if !people.is_empty() {
            println!("{host}\n{}\n", table(&people));
            misses.extend(missed_targets(&people, host));
        }
    }
    ensure!(misses.is_empty(), "{}", misses.join("; "));
    Ok(())
}

impl Person {
    fn of(checkup: &Path, folder: &Path, host: Host) -> Result<Option<Person>> {
        let sessions = sessions(folder, host)?;
        if sessions.is_empty() {
            return Ok(None);
        }
        let (earlier, later) = sessions.split_at(sessions.len() / 2);
        let (earlier, later) = (home_with(folder, earlier)?, home_with(folder, later)?);
        let tune = |home: &Sandbox, args: &[&str]| {
            let run = home.run(checkup, ["tune", "--json", "--root"]).arg(home.home().join(HALF));
            run.args(args).output().success().json()[host.id()].take()
        };
        let advice = tune(&earlier, &[]);
        let replay = |preset: Preset, is_kept: fn(&str) -> bool| {
            let mut levers =
                advice["presets"][preset as usize].as_object().cloned().unwrap_or_default();
            levers.retain(|name, _| is_kept(name));
            let replay = tune(&later, &["--try", &Value::from(levers).to_string()]);
            serde_json::from_value(replay).unwrap_or_default()
        };
        Ok(Some(Person {
            name: folder.file_name().unwrap_or_default().display().to_string(),
            sessions: sessions.len(),
            whole: Preset::ALL.map(|preset| replay(preset, |_| true)),
            without_light: Preset::ALL.map(|it| replay(it, |name| HEAVY_LEVERS.contains(&name))),
        }))
    }
}

fn pooled(people: &[Person], replay: impl Fn(&Person) -> Replay) -> Replay {
    let usd: f64 = people.iter().map(|it| replay(it).usd).sum();
    let saved: f64 = people.iter().map(&replay).map(|it| it.usd * it.saving_percent).sum();
    let added_compactions = people.iter().map(|it| replay(it).added_compactions).sum();
    Replay { usd, saving_percent: saved / usd, added_compactions }
}

fn median_percent(people: &[Person], replay: impl Fn(&Person) -> Replay) -> f64 {
    let mut all = Vec::from_iter(people.iter().map(|person| replay(person).saving_percent));
    all.sort_by(f64::total_cmp);
    (all[(all.len() - 1) / 2] + all[all.len() / 2]) / 2.0
}

/// Each cell has the saving, and the summaries that are added.
fn table(people: &[Person]) -> String {
    let heads = [
        "PERSON",
        "SESSIONS",
        "LATER HALF",
        "LIGHT",
        "BALANCED",
        "MAX",
        "BALANCED WITHOUT LIGHT",
        "MAX WITHOUT LIGHT",
    ];
    let columns: [fn(&Person) -> Replay; 5] = [
        |it| it.whole[Preset::Light as usize],
        |it| it.whole[Preset::Balanced as usize],
        |it| it.whole[Preset::Max as usize],
        |it| it.without_light[Preset::Balanced as usize],
        |it| it.without_light[Preset::Max as usize],
    ];
    let row = |name: &str, sessions: String, replays: [Replay; 5]| {
        let cells =
            replays.map(|it| format!("{:.1}% ({})", it.saving_percent, it.added_compactions));
        [&[name.to_owned(), sessions, format!("${:.2}", replays[0].usd)], &cells[..]].concat()
    };
    let mut rows = vec![heads.map(String::from).to_vec()];
    rows.extend(
        people.iter().map(|it| row(&it.name, it.sessions.to_string(), columns.map(|of| of(it)))),
    );
    let sessions: usize = people.iter().map(|it| it.sessions).sum();
    rows.push(row("pooled", sessions.to_string(), columns.map(|of| pooled(people, of))));
    let medians = columns.map(|of| format!("{:.1}%", median_percent(people, of)));
    rows.push([&["median", "", ""].map(String::from)[..], &medians].concat());
    octet_cli::table::render(rows, |column| column > 0)
}

fn missed_targets(people: &[Person], host: Host) -> Vec<String> {
    let of = |preset: Preset| move |person: &Person| person.without_light[preset as usize];
    let [balanced, max] = [Preset::Balanced, Preset::Max].map(|preset| pooled(people, of(preset)));
    let losers = people.iter().filter(|it| of(Preset::Balanced)(it).saving_percent < -MAX_LOSS);
    let mut misses = Vec::from_iter(losers.map(|it| format!("{} loses over {MAX_LOSS}%", it.name)));
    if host != Host::Claude {
        return misses;
    }
    if max.saving_percent < MAX_SAVES {
        misses.push(format!("max saves less than {MAX_SAVES}%"));
    }
    if balanced.saving_percent < max.saving_percent * BALANCED_SAVES {
        misses.push("balanced saves less than three quarters of what max does".into());
    }
    if balanced.added_compactions as f64 > max.added_compactions as f64 * BALANCED_ADDS {
        misses.push("balanced adds more than half as many summaries as max does".into());
    }
    misses
}

/// A person's logs, in the order of their first calls.
fn sessions(person: &Path, host: Host) -> Result<Vec<PathBuf>> {
    let mut dated: Vec<(Option<Timestamp>, PathBuf)> = Vec::new();
    for log in logs(person, host) {
        let bill = Bill::read(host, "", fs_err::File::open(&log)?)?;
        dated.extend(bill.charges.first().map(|first| (first.response.at, log)));
    }
    dated.sort();
    Ok(dated.into_iter().map(|(_, log)| log).collect())
}

pub fn logs(person: &Path, host: Host) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for LogFolder { name: folder, depth } in format(host).folders() {
        let mut level = vec![person.join(folder)];
        for _ in 0..=*depth {
            level = level.iter().flat_map(|path| entries(path)).collect();
            paths.extend(level.iter().cloned());
        }
    }
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    paths
}

/// A home whose folder [`HALF`] has these logs alone, with their subagents'.
fn home_with(person: &Path, logs: &[PathBuf]) -> Result<Sandbox> {
    let sandbox = Sandbox::new();
    let root = sandbox.home().join(HALF);
    fs_err::create_dir_all(root.join("projects"))?;
    let with_subagents = logs
        .iter()
        .flat_map(|log| format(Host::Claude).agent_logs(log).into_iter().chain([log.clone()]));
    for log in with_subagents.filter(|path| path.is_file()) {
        sandbox.write(root.join(log.strip_prefix(person)?), fs_err::read(&log)?);
    }
    Ok(sandbox)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
