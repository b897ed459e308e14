//! `check`: the reading as an exit code. It remembers nothing, so every run that is over says so.

use anyhow::{Context as _, Result};
use octet_cli as cli;
use octet_common::{Share, Timestamp, Tokens};
use serde_json::json;

use crate::{Context, on_exceed, report::Report};

const DEFAULT_THRESHOLD: Share = Share(0.5);
const OVER: u8 = 1;

pub fn run(context: &Context) -> Result<u8> {
    let (options, now) = (&context.options, Timestamp::now());
    let (report, threshold) =
        (Report::selected(context)?, options.threshold.unwrap_or(DEFAULT_THRESHOLD));
    let looks_over = report.gauge.fill().is_some_and(|fill| fill > threshold.0);
    let over = looks_over && report.gauge.is_firm();

    if options.json {
        let mut fields = json!(report.fields(now));
        (fields["threshold"], fields["over"]) = (json!(threshold), json!(over));
        cli::print_json(&fields)?;
    } else {
        let limit = Tokens((threshold.0 * report.gauge.window.tokens as f64) as u64);
        let verdict = if over { "over" } else { "not over" };
        cli::print(&format!("{}  ({verdict} {limit} tokens)", report.bar()))?;
    }
    if !over {
        let remark = match (looks_over, report.gauge.reading.compacted) {
            (true, true) => Some("No alarm: the size after a compaction is an estimate.".into()),
            (true, false) => Some("No alarm: the window is assumed. Give it with --window.".into()),
            (false, _) => report.out_of_reach(threshold),
        };
        cli::note(&remark.unwrap_or_default());
        return Ok(cli::SUCCESS);
    }
    if let Some(script) = &options.on_exceed {
        let mut command = on_exceed::command(script, &report, threshold, now)?;
        if options.json {
            command.stdout(std::io::stderr());
        }
        let status = command.status().context("cannot start the --on-exceed command")?;
        if !status.success() {
            cli::note(&format!("The --on-exceed command failed ({status})."));
        }
    }
    Ok(OVER)
}
