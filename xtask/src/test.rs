//! `cargo xtask test`: the lints, the workspace's tests, then the release build.

mod from_git;
pub mod hosts;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use octet_cli::{Arguments, Flag};
use octet_common::process::on_path;
use serde_json::Value;

use crate::{build, demo, dist};

pub const ABOUT: &str = "Run the lints and all tests. They need npm, and some need chromium, tmux, jq, zsh, fish, strace, bubblewrap or socat. What cannot run is skipped, or fails if CI is set";
pub const FLAGS: &[Flag] = &[
    Flag::switch("product", "Only the tests of the release build that need no host"),
    Flag::switch("hosts", "Only the real-host tests"),
];

/// A program, and the word in the names of the tests that need it.
const TOOLS: [(&str, &str); 9] = [
    ("chromium", "chromium"),
    ("curl", "through_a_pipe"),
    ("tmux", "terminal"),
    ("jq", "with_jq"),
    ("zsh", "zsh"),
    ("fish", "fish"),
    ("strace", "strace"),
    ("bwrap", "bwrap"),
    ("socat", "bwrap"),
];

const ONLY_ON_LINUX: [&str; 4] = ["chromium", "strace", "bwrap", "socat"];

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.not_both("product", "hosts")?;
    let only = ["product", "hosts"].into_iter().find(|suite| arguments.has(suite));
    let filter = arguments.operand();
    if only.is_none() {
        step("Formatting", cargo(&["fmt", "--all", "--check"]))?;
        // These three are no part of `--all-targets` or of a plain `cargo test`.
        step("Clippy", clippy(&["--all-targets"]))?;
        step(
            "Clippy on the other tests",
            clippy(&["--test", "product", "--test", "hosts", "--test", "powershell"]),
        )?;
        let mut tests = cargo(&["test", "--workspace", "--quiet", "--no-fail-fast"]);
        tests.args(filter).arg("--").args(skips(&[("strace", "strace")]));
        step("Workspace tests", tests)?;
    }
    eprintln!("==> Release build");
    let release = build::release()?;
    let is_wanted =
        |tool: &str| cfg!(target_os = "linux") || (cfg!(unix) && !ONLY_ON_LINUX.contains(&tool));
    let mut missing = Vec::from_iter(
        TOOLS
            .map(|(tool, _)| tool)
            .into_iter()
            .filter(|tool| is_wanted(tool) && on_path(tool).is_none()),
    );
    if only != Some("hosts") {
        eprintln!("==> Demo");
        demo::play(&release)?;
        step("Tests of the release build", suite("product", &release, filter)?)?;
    }
    if only != Some("product") {
        match hosts::fetch()? {
            Some(hosts) => test_in(hosts, &release, filter)?,
            None => missing.push("npm"),
        }
    }
    let (in_ci, names) = (octet_common::env("CI").is_some(), missing.join(", "));
    ensure!(missing.is_empty() || !in_ci, "CI may skip nothing, but it lacks {names}");
    match missing.is_empty() {
        true => eprintln!("All passed."),
        false => eprintln!("SKIPPED the tests that need {names}. Nothing that ran failed."),
    }
    Ok(())
}

fn test_in(hosts: hosts::Hosts, release: &Path, filter: Option<&str>) -> Result<()> {
    let mut lint = Command::new("node");
    lint.arg(&hosts.linter).args([
        "--deny-warnings",
        "--deny",
        "suspicious",
        "install/mod",
        "packaging",
    ]);
    lint.current_dir(build::root());
    step("Linting the mod", lint)?;
    let mut tests = suite("hosts", release, filter)?;
    tests.env("OCTET_TEST_CLAUDE", hosts.claude).env("OCTET_TEST_CODEX", hosts.codex);
    tests.env("OCTET_TEST_XTASK", env::current_exe()?);
    // They take minutes to make.
    if filter.is_none_or(|filter| filter.starts_with("packages")) {
        tests
            .env("OCTET_TEST_DIST", dist::pack(release)?)
            .envs(on_path("node").map(|node| ("OCTET_TEST_NODE", node)))
            .env("OCTET_TEST_FROM_GIT", from_git::install()?);
    } else {
        tests.args(["--skip", "packages::"]);
    }
    step("Real-host tests", tests)
}

/// The command for one of the two suites in `tests/`, without the tests that cannot run here.
fn suite(name: &str, release: &Path, filter: Option<&str>) -> Result<Command> {
    let mut tests = isolated(&build_suite(name)?);
    tests.current_dir(build::root().join("tests")).args(["--test-threads", "2"]).args(filter);
    tests
        .env("OCTET_TEST_RELEASE", release)
        .envs(on_path("tmux").map(|tmux| ("OCTET_TEST_TMUX", tmux)));
    tests.args(skips(&TOOLS));
    Ok(tests)
}

/// The arguments that leave out the tests of those tools that are missing.
fn skips<'a>(tools: &'a [(&str, &str)]) -> impl Iterator<Item = &'a str> {
    let unmet = tools.iter().filter(|(tool, _)| on_path(tool).is_none());
    unmet.flat_map(|(_, word)| ["--skip", word])
}

/// Built beforehand, since cargo may need the network and the tests will have none.
fn build_suite(name: &str) -> Result<PathBuf> {
    let mut build = cargo(&["test", "--workspace", "--no-run", "--test", name]);
    build.arg("--message-format=json-render-diagnostics");
    let output = build.stderr(Stdio::inherit()).output().context("cannot start cargo")?;
    ensure!(output.status.success(), "tests/{name} does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == name)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo named no executable for tests/{name}"))
}

/// Where the system allows no namespaces, the harness's own isolation has to do.
fn isolated(program: &Path) -> Command {
    in_namespaces(program).unwrap_or_else(|| {
        eprintln!("No namespaces here: only a dead proxy keeps the hosts off the network, and nothing is mounted.");
        let mut command = Command::new(program);
        command.args(["--skip", "mounted"]);
        command
    })
}

/// Runs `program` with only a loopback network, and so that nothing it starts outlives it.
pub fn in_namespaces(program: &Path) -> Option<Command> {
    let works = |user: &&[&str]| {
        unshare(user, Path::new("true")).output().is_ok_and(|output| output.status.success())
    };
    let as_root_or_user: [&[&str]; 2] = [&[], &["--map-root-user"]];
    let user = as_root_or_user.into_iter().find(|user| cfg!(target_os = "linux") && works(user))?;
    Some(unshare(user, program))
}

fn unshare(user: &[&str], program: &Path) -> Command {
    // The shell stays as process 1, where it reaps orphans such as Codex's daemon.
    let script = r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit"#;
    let mut command = Command::new("unshare");
    command.args(user).args(["--net", "--pid", "--fork", "--mount-proc", "--kill-child"]);
    command.args(["sh", "-c", script, "sh"]).arg(program);
    command
}

fn clippy(targets: &[&str]) -> Command {
    cargo(&[&["clippy", "--workspace", "--quiet"], targets, &["--", "-D", "warnings"]].concat())
}

fn cargo(args: &[&str]) -> Command {
    let mut cargo = build::cargo();
    cargo.args(args);
    cargo
}

fn step(title: &str, command: Command) -> Result<()> {
    eprintln!("==> {title}");
    run_to_end(title, command)
}

pub fn run_to_end(title: &str, mut command: Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{title} failed ({status})");
    Ok(())
}
