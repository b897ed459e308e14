//! The two test programs in `tests/`, and the namespaces that they run in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use octet_common::process::on_path;
use serde_json::Value;
use tempfile::TempDir;

use super::{cargo, harness_arguments};
use crate::build;

pub struct Suite {
    program: PathBuf,
    /// Where its throwaway homes go.
    temp: TempDir,
}

impl Suite {
    /// Built beforehand, since cargo may need the network and the tests will have none.
    pub fn build(name: &str) -> Result<Suite> {
        let mut build = cargo(&["test", "--workspace", "--quiet", "--no-run", "--test", name]);
        build.arg("--message-format=json-render-diagnostics");
        let output = build.stderr(Stdio::inherit()).output().context("cannot start cargo")?;
        ensure!(output.status.success(), "tests/{name} does not build");
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let program = messages
            .map_while(Result::ok)
            .filter(|message| message["target"]["name"] == name)
            .find_map(|message| message["executable"].as_str().map(PathBuf::from))
            .with_context(|| format!("cargo named no executable for tests/{name}"))?;
        // The name is short, because the homes have sockets in them.
        let temp = tempfile::Builder::new().prefix("o").rand_bytes(3).tempdir()?;
        Ok(Suite { program, temp })
    }

    /// The command that tests this release build, without the tests that cannot run here.
    pub fn command(&self, release: &Path) -> Command {
        let mut tests = self.isolated();
        tests.current_dir(build::root().join("tests")).args(harness_arguments(|_| true));
        tests
            .env("OCTET_TEST_RELEASE", release)
            .envs(on_path("tmux").map(|tmux| ("OCTET_TEST_TMUX", tmux)));
        tests
    }

    /// Where the system allows no namespaces, the harness's own isolation has to do.
    fn isolated(&self) -> Command {
        let Some(mut command) = in_namespaces(Path::new("sh")) else {
            eprintln!(
                "No namespaces here: only a dead proxy keeps the hosts off the network, and nothing is mounted."
            );
            let mut command = Command::new(&self.program);
            command.args(["--skip", "mounted"]);
            return command;
        };
        // The homes are kept in memory. On a disk, one test of Codex waits for 200 flushes.
        let script = r#"mount -t tmpfs tmpfs "$TMPDIR"; exec "$@""#;
        command.args(["-c", script, "sh"]).arg(&self.program).env("TMPDIR", self.temp.path());
        command
    }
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
