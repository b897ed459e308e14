//! Running the steps of a long command, and telling how long each took.

use std::process::Command;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use octet_common::process::on_path;

pub struct Steps {
    started: Instant,
    ended: Mutex<Vec<Timing>>,
}

struct Timing {
    title: &'static str,
    /// Since the first step began.
    start: Duration,
    length: Duration,
}

impl Steps {
    pub fn start() -> Steps {
        Steps { started: Instant::now(), ended: Mutex::default() }
    }

    pub fn run(&self, title: &'static str, command: Command) -> Result<()> {
        self.time(title, || run_to_end(title, command))
    }

    pub fn time<T>(&self, title: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        eprintln!("==> {title}");
        let start = self.started.elapsed();
        let outcome = work();
        let length = self.started.elapsed() - start;
        self.ended.lock().unwrap().push(Timing { title, start, length });
        // A step beside this one may run on for minutes.
        outcome.inspect_err(|_| eprintln!("==> FAILED: {title}"))
    }

    /// Steps overlap, so their times add up to more than the whole.
    pub fn print_times(&self) {
        let mut ended = self.ended.lock().unwrap();
        ended.sort_by_key(|timing| timing.start);
        eprintln!("\nStart   Took  Step");
        for Timing { title, start, length } in ended.iter() {
            eprintln!("{}  {}  {title}", minutes(*start), minutes(*length));
        }
        eprintln!("       {}  In all\n", minutes(self.started.elapsed()));
    }
}

fn minutes(time: Duration) -> String {
    format!("{:2}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

/// Runs both at the same time, and each to its end.
pub fn together<A, B: Send>(
    first: impl FnOnce() -> Result<A>,
    second: impl FnOnce() -> Result<B> + Send,
) -> Result<(A, B)> {
    thread::scope(|scope| {
        let beside = scope.spawn(second);
        let first = first();
        let second = beside.join().expect("a step has panicked");
        Ok((first?, second?))
    })
}

pub fn run_to_end(title: &str, mut command: Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{title} failed ({status})");
    Ok(())
}

/// Gives a command only the processor time that the tests beside it leave over.
pub fn in_background(command: Command) -> Command {
    let Some(nice) = on_path("nice").filter(|_| cfg!(unix)) else { return command };
    let mut nice = Command::new(nice);
    nice.args(["-n", "19"]);
    wrap(nice, &command)
}

/// Has `wrapper` run `command`, in that command's folder and environment.
pub fn wrap(mut wrapper: Command, command: &Command) -> Command {
    wrapper.arg(command.get_program()).args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        wrapper.current_dir(folder);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapper.env(name, value),
            None => wrapper.env_remove(name),
        };
    }
    wrapper
}
