//! `check`: the reading as an exit code. It remembers nothing, so every run that is over says so.

use anyhow::{Context, Result};
use octet_cli::{self as cli, Format, Output};
use octet_common::{Home, Share, Tokens, settings::Settings};
use serde::Serialize;

use crate::{
    on_exceed,
    report::{OneSession, Report},
};

const OVER: u8 = 1;

pub struct Flags {
    pub session: OneSession,
    pub threshold: Share,
    pub on_exceed: Option<String>,
}

#[derive(Serialize)]
struct Verdict<'a> {
    #[serde(flatten)]
    report: &'a Report,
    threshold: Share,
    over: bool,
}

impl Output for Verdict<'_> {
    fn text(&self) -> String {
        let limit = Tokens((self.threshold.0 * self.report.gauge.window.tokens as f64) as u64);
        let verdict = if self.over { "over" } else { "not over" };
        format!("{}  ({verdict} {limit} tokens)", self.report.bar())
    }

    fn is_painted(&self) -> bool {
        true
    }
}

pub fn run(home: &Home, settings: &Settings, flags: &Flags) -> Result<u8> {
    let (report, threshold) = (flags.session.report(home, settings)?, flags.threshold);
    let looks_over = report.gauge.fill().is_some_and(|fill| fill > threshold.0);
    let over = looks_over && report.gauge.is_firm();
    cli::show(&Verdict { report: &report, threshold, over }, flags.session.format)?;
    if !over {
        let remark = match (looks_over, report.gauge.reading.compacted) {
            (true, true) => Some("No alarm: the size after a compaction is an estimate.".into()),
            (true, false) => Some("No alarm: the window is assumed. Give it with --window.".into()),
            (false, _) => report.out_of_reach(threshold),
        };
        cli::note(&remark.unwrap_or_default());
        return Ok(cli::SUCCESS);
    }
    if let Some(script) = &flags.on_exceed {
        let mut command = on_exceed::command(script, &report, threshold)?;
        if flags.session.format == Format::Json {
            command.stdout(std::io::stderr());
        }
        let status = command.status().context("cannot start the --on-exceed command")?;
        if !status.success() {
            cli::note(&format!("The --on-exceed command failed ({status})."));
        }
    }
    Ok(OVER)
}
