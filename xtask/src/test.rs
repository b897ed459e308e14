//! `cargo xtask test`: the lints, the workspace's tests, then the real hosts.

mod hosts;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;
use serde_json::Value;

use crate::build;

const HELP: &str = "\
Checks formatting and lints, runs the workspace's tests, then tests the release build in the real hosts.

Usage: cargo xtask test [--hosts] [FILTER]

  FILTER   Run only the tests with this in their name
  --hosts  Run only the real-host tests

The real-host tests need npm, and some need tmux. What cannot run is skipped, or fails if CI is set.";

/// The host tests are no part of `--all-targets` or of a plain `cargo test`.
const HOST_TESTS: [&str; 2] = ["--test", "hosts"];

pub fn run(mut args: lexopt::Parser) -> Result<()> {
    let (mut only_hosts, mut filter) = (false, None);
    while let Some(arg) = args.next()? {
        match arg {
            Long("hosts") => only_hosts = true,
            Short('h') | Long("help") => {
                println!("{HELP}");
                return Ok(());
            }
            Value(value) if filter.is_none() => filter = Some(value.string()?),
            _ => return Err(arg.unexpected().into()),
        }
    }
    if !only_hosts {
        step("Formatting", cargo(&["fmt", "--all", "--check"]))?;
        step("Clippy", clippy(&["--all-targets"]))?;
        step("Clippy on the host tests", clippy(&HOST_TESTS))?;
        let mut tests = cargo(&["test", "--workspace", "--quiet", "--no-fail-fast"]);
        tests.args(&filter);
        step("Workspace tests", tests)?;
    }
    match test_in_hosts(filter.as_deref())? {
        None => eprintln!("All passed."),
        Some(skipped) => {
            let in_ci = env::var_os("CI").is_some_and(|value| !value.is_empty());
            ensure!(!in_ci, "CI may skip nothing, but this run skipped {skipped}");
            eprintln!("SKIPPED {skipped}. Nothing that ran failed.");
        }
    }
    Ok(())
}

/// Returns what it had to skip, and why.
fn test_in_hosts(filter: Option<&str>) -> Result<Option<&'static str>> {
    let Some(hosts) = hosts::fetch()? else {
        return Ok(Some("all real-host tests, because npm is not installed"));
    };
    let mut lint = Command::new("node");
    lint.arg(&hosts.linter).args(["--deny-warnings", "--deny", "suspicious", "install/mod"]);
    lint.current_dir(build::root());
    step("Linting the mod", lint)?;
    eprintln!("==> Release build");
    let release = build::release()?;
    let tmux = octet_common::process::on_path("tmux");
    let mut tests = isolated(&build_host_tests()?);
    tests.current_dir(build::root().join("tests")).args(["--test-threads", "2"]).args(filter);
    tests.env("OCTET_TEST_RELEASE", release);
    tests.env("OCTET_TEST_CLAUDE", hosts.claude).env("OCTET_TEST_CODEX", hosts.codex);
    match &tmux {
        Some(tmux) => tests.env("OCTET_TEST_TMUX", tmux),
        None => tests.args(["--skip", "terminal"]),
    };
    step("Real-host tests", tests)?;
    Ok(tmux.is_none().then_some("the real-host tests in a terminal, because tmux is not installed"))
}

/// Built beforehand, since cargo may need the network and the tests will have none.
fn build_host_tests() -> Result<PathBuf> {
    let mut build = cargo(&["test", "--workspace", "--no-run"]);
    build.args(HOST_TESTS).arg("--message-format=json-render-diagnostics");
    let output = build.stderr(Stdio::inherit()).output().context("cannot start cargo")?;
    ensure!(output.status.success(), "the host tests do not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == "hosts")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo named no executable for the host tests")
}

/// Runs `program` with only a loopback network, and so that nothing it starts outlives it.
/// Where the system does not allow that, the harness's own isolation has to do.
fn isolated(program: &Path) -> Command {
    let works = |user: &&[&str]| {
        unshare(user, Path::new("true")).output().is_ok_and(|output| output.status.success())
    };
    let as_root_or_user: [&[&str]; 2] = [&[], &["--map-root-user"]];
    match as_root_or_user.into_iter().find(|user| cfg!(target_os = "linux") && works(user)) {
        Some(user) => unshare(user, program),
        None => {
            eprintln!("No namespaces here: only a dead proxy keeps the hosts off the network.");
            Command::new(program)
        }
    }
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

fn step(title: &str, mut command: Command) -> Result<()> {
    eprintln!("==> {title}");
    let status =
        command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{title} failed ({status})");
    Ok(())
}
