//! The user's command for a crossing. The reading goes into its environment, never into its text.

use std::{fs::OpenOptions, process::Command};

use anyhow::Result;
use octet_common::{Home, Share, Shell, files, process, settings::as_text, text::printable};
use octet_session::state::kinds;
use serde_json::Value;

use crate::report::Report;

/// `script` in the system's shell, with each JSON field as `SATURATION_<FIELD>`.
pub fn command(script: &str, report: &Report, threshold: Share) -> Result<Command> {
    let mut command = Shell::SYSTEM.run(script);
    let mut fields = serde_json::to_value(report)?;
    fields["threshold"] = threshold.0.into();
    for (name, value) in fields.as_object().into_iter().flatten() {
        let text = match value {
            Value::Null => String::new(),
            _ if name == "model" => printable(&as_text(value)),
            _ => as_text(value),
        };
        command.env(format!("SATURATION_{}", name.to_uppercase()), text);
    }
    Ok(command)
}

/// Starts a command that the host neither waits for nor hears.
pub fn detach(mut command: Command, home: &Home) -> Result<()> {
    let path = kinds::ON_EXCEED_OUTPUT.of(home, &()).path();
    let log = files::open_private(&path, OpenOptions::new().write(true).truncate(true))?;
    process::detach(command.stdout(log.try_clone()?).stderr(log))
}
