//! What the doctor has found, and how that is shown.

use anyhow::Result;
use octet_common::text::{Colour, paint, printable};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Octet runs, and the user should know.
    Warn,
    /// A part of Octet does not run.
    Fail,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    check: &'static str,
    text: String,
    remedy: Option<String>,
}

#[derive(Serialize)]
pub struct Report {
    /// No part of Octet fails to run.
    pub ok: bool,
    findings: Vec<Finding>,
}

impl Default for Report {
    fn default() -> Report {
        Report { ok: true, findings: Vec::new() }
    }
}

impl Report {
    pub fn ok(&mut self, check: &'static str, text: String) {
        self.findings.push(Finding { level: Level::Ok, check, text, remedy: None });
    }

    pub fn warn(&mut self, check: &'static str, text: String, remedy: impl Into<String>) {
        self.findings.push(Finding {
            level: Level::Warn,
            check,
            text,
            remedy: Some(remedy.into()),
        });
    }

    pub fn fail(&mut self, check: &'static str, text: String, remedy: impl Into<String>) {
        self.ok = false;
        self.findings.push(Finding {
            level: Level::Fail,
            check,
            text,
            remedy: Some(remedy.into()),
        });
    }

    /// Runs a check, and says that all is well if it had nothing to say.
    pub fn check(&mut self, check: &'static str, run: impl FnOnce(&mut Report) -> Result<String>) {
        let before = self.findings.len();
        match run(self) {
            Ok(text) if self.findings.len() == before => self.ok(check, text),
            Ok(_) => {}
            Err(error) => self.fail(check, format!("{error:#}"), "Fix that, and run doctor again"),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn append(&mut self, later: Report) {
        self.ok &= later.ok;
        self.findings.extend(later.findings);
    }

    pub fn text(&self) -> String {
        self.findings.iter().map(line).collect()
    }
}

fn line(Finding { level, text, remedy, .. }: &Finding) -> String {
    let label = match level {
        Level::Ok => paint("ok  ", Colour::Green),
        Level::Warn => paint("warn", Colour::Yellow),
        Level::Fail => paint("FAIL", Colour::Red),
    };
    let remedy = remedy.iter().map(|it| format!("      To do: {}\n", printable(it)));
    format!("{label}  {}\n{}", printable(text), remedy.collect::<String>())
}
