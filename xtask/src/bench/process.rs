//! What one run of a program costs.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub struct Timed {
    /// From spawn to exit.
    pub ms: f64,
    pub output: String,
}

/// Runs a command that has to succeed. Its input is in the pipe beforehand.
pub fn time(command: &mut Command, input: &str) -> Result<Timed> {
    let (pipe, mut feed) = std::io::pipe()?;
    feed.write_all(input.as_bytes())?;
    drop(feed);
    command.stdin(pipe).stdout(Stdio::piped());
    let started = Instant::now();
    let ended = command.spawn()?.wait_with_output()?;
    let ms = started.elapsed().as_secs_f64() * 1000.0;
    ensure!(ended.status.success(), "{command:?} ended with {}", ended.status);
    Ok(Timed { ms, output: String::from_utf8(ended.stdout)? })
}

/// The milliseconds of a command that has to say a certain text.
pub fn time_saying(command: &mut Command, input: &str, says: &str) -> Result<f64> {
    let Timed { ms, output } = time(command, input)?;
    ensure!(output.contains(says), "{command:?} was to say {says:?}, and said {output:?}");
    Ok(ms)
}

pub struct Usage {
    pub peak_megabytes: f64,
    pub cpu_ms: f64,
}

/// Runs the usage probe, whose arguments are the command to measure.
pub fn usage(probe: &mut Command, input: &str) -> Result<Usage> {
    let output = time(probe, input)?.output;
    let (bytes, microseconds) =
        output.trim().split_once(' ').context("the probe said too little")?;
    Ok(Usage {
        peak_megabytes: bytes.parse::<f64>()? / 1e6,
        cpu_ms: microseconds.parse::<f64>()? / 1e3,
    })
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn median_of(runs: usize, mut run: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..runs).map(|_| run()).collect::<Result<Vec<_>>>().map(median)
}
