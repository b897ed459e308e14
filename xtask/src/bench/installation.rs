//! An installed Octet in a throwaway home, and the timing of one hook in it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use octet_common::Home;
use octet_host::Host;
use octet_tests::{
    Sandbox,
    tree::{files, restore},
};
use serde_json::Value;

const WARM_UP: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// Held to the target.
    Usual,
    Rare,
}

/// One call of a hook.
pub struct Hook<'a> {
    pub binary: &'a str,
    /// Empty for the status line, which takes no arguments.
    pub host: &'a str,
    pub event: Value,
    /// A part of the reply that shows that the intended path was taken. Empty for no reply at all.
    pub says: &'a str,
}

impl Hook<'_> {
    fn args(&self) -> Vec<&str> {
        if self.host.is_empty() { Vec::new() } else { vec!["on-event", "--host", self.host] }
    }
}

pub struct Measured {
    pub name: String,
    pub path: Path,
    pub hook_ms: f64,
    pub empty_ms: f64,
    /// The median over pairs of runs, since a machine's speed may change between two pairs.
    pub ratio: f64,
    pub memory: Option<u64>,
}

/// The median time of a command.
pub struct Timed {
    pub name: String,
    pub ms: f64,
    pub target_ms: Option<f64>,
}

pub struct Installation<'a> {
    pub sandbox: Sandbox,
    pub results: Vec<Measured>,
    pub commands: Vec<Timed>,
    /// Targets of another kind than time that were missed.
    pub misses: Vec<String>,
    empty: PathBuf,
    peak: Option<&'a std::path::Path>,
    runs: usize,
    filter: &'a str,
}

impl<'a> Installation<'a> {
    pub fn new(
        release: &std::path::Path,
        empty: &std::path::Path,
        peak: Option<&'a std::path::Path>,
        runs: usize,
        filter: &'a str,
    ) -> Self {
        let sandbox = Sandbox::new();
        let install = ["install", "--host", "claude,codex"];
        sandbox.run(release.join("octet"), install).output().success();
        // No timed session is the first after the install.
        for host in Host::ALL {
            let home = Home::at(sandbox.octet_home());
            let _ = fs_err::remove_file(
                octet_state::kinds::WELCOME.of(&home, &()).part(host.id()).path(),
            );
        }
        // Beside the hooks, so that both are found and loaded in the same way.
        let beside = sandbox.bin("empty");
        fs_err::copy(empty, &beside).expect("the sandbox is writable");
        #[cfg(target_os = "linux")]
        evict(&sandbox.octet_home().join("bin")).expect("the programs were just written");
        Installation {
            sandbox,
            results: Vec::new(),
            commands: Vec::new(),
            misses: Vec::new(),
            empty: beside,
            peak,
            runs,
            filter,
        }
    }

    /// Runs a hook for its effect on the state, and checks its reply.
    pub fn call(&self, hook: &Hook) -> Result<f64> {
        let (elapsed, reply) =
            run(&mut self.command(&self.sandbox.bin(hook.binary), hook), &hook.event.to_string())?;
        let as_meant = reply.contains(hook.says) && reply.is_empty() == hook.says.is_empty();
        ensure!(as_meant, "{} was to say {:?}, and said {reply:?}", hook.binary, hook.says);
        let errors = self.sandbox.octet_home().join("errors.log");
        ensure!(!errors.exists(), "{}", fs_err::read_to_string(errors)?);
        Ok(elapsed)
    }

    /// Times a hook, each time from the present state, and leaves the state as one call would.
    pub fn time(&mut self, path: Path, what: &str, hook: &Hook) -> Result<()> {
        let name = format!("{}: {what}", hook.binary);
        if !self.wants(&name) {
            return self.call(hook).map(drop);
        }
        let state = self.sandbox.octet_home().join("state");
        let before = files(&state);
        let (mut hook_ms, mut empty_ms) = (Vec::new(), Vec::new());
        let runs = if path == Path::Usual { self.runs } else { self.runs / 5 };
        for _ in 0..WARM_UP + runs.max(1) {
            // Each of the two follows the same work of ours.
            restore(&state, &before);
            empty_ms.push(run(&mut self.command(&self.empty, hook), &hook.event.to_string())?.0);
            restore(&state, &before);
            hook_ms.push(self.call(hook)?);
        }
        restore(&state, &before);
        let memory =
            self.memory(&self.sandbox.bin(hook.binary), &hook.args(), &hook.event.to_string())?;
        let pairs = hook_ms.iter().zip(&empty_ms).skip(WARM_UP);
        let ratio = median(pairs.map(|(hook, empty)| hook / empty).collect());
        let [hook_ms, empty_ms] = [hook_ms, empty_ms].map(|mut all| median(all.split_off(WARM_UP)));
        self.results.push(Measured { name, path, hook_ms, empty_ms, ratio, memory });
        Ok(())
    }

    /// The peak resident bytes of one run, where the system tells.
    pub fn memory(
        &self,
        program: &std::path::Path,
        args: &[&str],
        input: &str,
    ) -> Result<Option<u64>> {
        let Some(peak) = self.peak else { return Ok(None) };
        Ok(Some(run(self.sandbox.command(peak).arg(program).args(args), input)?.1.trim().parse()?))
    }

    pub fn wants(&self, name: &str) -> bool {
        name.contains(self.filter)
    }

    /// The median times of commands that run in turn on one input. Each has to say a certain text.
    pub fn race<const N: usize>(
        &self,
        runs: usize,
        mut commands: [(Command, &str); N],
        input: &str,
    ) -> Result<[f64; N]> {
        let mut times = [(); N].map(|()| Vec::new());
        for _ in 0..runs {
            for ((command, says), times) in commands.iter_mut().zip(&mut times) {
                let (elapsed, said) = run(command, input)?;
                ensure!(said.contains(*says), "{command:?} was to say {says:?}, and said {said:?}");
                times.push(elapsed);
            }
        }
        Ok(times.map(median))
    }

    fn command(&self, program: &std::path::Path, hook: &Hook) -> Command {
        let mut command = self.sandbox.command(program);
        command.args(hook.args());
        command
    }
}

/// Has the programs read from disk afresh, as after a restart. One that was just written starts
/// faster or slower, by up to a third, with the size of the pieces that it was written in.
#[cfg(target_os = "linux")]
fn evict(folder: &std::path::Path) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let file = std::fs::File::open(entry?.path())?;
        file.sync_all()?;
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
    }
    Ok(())
}

/// Milliseconds from spawn to exit, and the output. The event is in the pipe beforehand.
fn run(command: &mut Command, text: &str) -> Result<(f64, String)> {
    let (input, mut feed) = std::io::pipe()?;
    feed.write_all(text.as_bytes())?;
    drop(feed);
    command.stdin(input).stdout(Stdio::piped());
    let started = Instant::now();
    let mut child = command.spawn()?;
    let status = child.wait()?;
    let elapsed = started.elapsed().as_secs_f64() * 1000.0;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok((elapsed, std::io::read_to_string(child.stdout.take().expect("it is piped"))?))
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
