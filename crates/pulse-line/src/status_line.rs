//! The command that Claude Code runs. Whatever fails, the user's own line is still shown.

use std::{io::Write, process::Stdio};

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_cli::{Layout, input};
use octet_common::{Home, settings::Settings, text::printable_lines};
use octet_host::Host;
use octet_session::error_log;
use unicode_width::UnicodeWidthStr;

use crate::{
    line::{Line, Look},
    pulse::Pulse,
};

const NAME: &str = env!("CARGO_PKG_NAME");
/// The host keeps two columns free on each side.
const MARGIN: usize = 4;
/// With less room beside another line, ours goes below it.
const LEAST_WIDTH: usize = 40;
const MAX_INPUT: u64 = 1 << 20;

pub fn run(home: &Home, settings: &Settings, look: &Look, after: Option<&str>) -> Result<()> {
    let input = input::from_host(MAX_INPUT, 4096)?;
    if input.is_empty() && after.is_none() {
        cli::note("pulse-line: there is no status on standard input; pulse-line show needs none");
        return Ok(());
    }
    // A host has dropped `on-event` from the hook's command line.
    if after.is_none() && octet_host::hook::is_event(&input) {
        return Ok(());
    }
    let mut style = look.style(settings);
    style.width = style.width.map(|width| width.saturating_sub(MARGIN));
    // Like a hook, a status line answers to this one when it is given no `--host`.
    let host = Host::default();
    let theirs =
        after.and_then(|script| logged(home, their_line(host, script, &input))).unwrap_or_default();
    let used = printable_lines(&theirs).lines().last().map_or(0, |last| last.width() + 2);
    let joint = match style.width.map(|width| width.saturating_sub(used)) {
        _ if theirs.is_empty() => "",
        Some(..LEAST_WIDTH) => "\n",
        left => {
            style.width = left;
            "  "
        }
    };
    let ours = || {
        let status = octet_common::json::parse(&input)
            .context("standard input is not Claude Code's status")?;
        let pulse = Pulse::from_status(home, settings, host, status)?;
        cli::render(&Line { pulse, style }, look.format, Layout::default())
    };
    let ours = (!settings.is_off(NAME)).then(|| logged(home, ours())).flatten().unwrap_or_default();
    cli::print(format!("{theirs}{joint}{ours}").trim_end())
}

fn logged<T>(home: &Home, result: Result<T>) -> Option<T> {
    let report = |error| {
        error_log::note(home, &format!("{error:#}"));
        cli::note(&format!("{NAME}: {error:#}"));
    };
    result.map_err(report).ok()
}

fn their_line(host: Host, script: &str, input: &[u8]) -> Result<String> {
    let mut child =
        host.shell().run(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    // It need not read its input.
    let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input));
    Ok(String::from_utf8_lossy(&child.wait_with_output()?.stdout).trim_end().to_owned())
}
