//! The commands that a binary answers by itself, so that they cost no request to the model.

use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use octet_common::{settings::catalog, text::first_lines};
use octet_host::{
    Host,
    hook::{Event, MAX_CONTEXT, Reply},
};
use serde::de::DeserializeOwned;

use super::invocation::Invocation;

/// Whether the user has called a command that nothing but this binary can answer.
pub(super) fn is_only_for(binary: &str, event: &Event, host: Host) -> bool {
    event.slash(host).is_some_and(|(it, _)| it.row().owner == binary && it.is_answered(""))
}

impl Invocation<'_> {
    /// Silence would pass the command to the model, which would be paid for and could do nothing.
    pub(super) fn say_it_is_off(&self) -> Reply {
        let remedy = match self.settings.get(&catalog::OFF) {
            true => "octet on".to_owned(),
            false => format!("octet config reset {}.off", self.binary),
        };
        self.show(&format!(
            "Nothing was done, because this hook is switched off. To switch it on: {remedy}"
        ))
    }

    /// Claude Code's editor extensions and desktop app swallow a stopped prompt without a word.
    pub fn shows_reasons(&self) -> bool {
        let surfaces = self.settings.get(&catalog::GATE_SURFACES);
        let surface = self.host.surface();
        surface.is_none_or(|surface| surfaces.iter().any(|it| it.eq_ignore_ascii_case(&surface)))
    }

    pub fn is_from_the_mod(&self) -> bool {
        self.event.is_from_the_mod
    }

    /// Shows the result of a slash command, by the cheapest route that the host has.
    pub fn show(&self, text: &str) -> Reply {
        if self.is_from_the_mod() {
            return Reply::stop_prompt(text);
        }
        let start = first_lines(text, MAX_CONTEXT - 100);
        let rest =
            if start.len() < text.len() { "\n[Run it in a terminal for the rest.]" } else { "" };
        if self.shows_reasons() {
            return Reply::stop_prompt(&format!(
                "Octet answered this without the model.\n{start}{rest}"
            ));
        }
        Reply::add_context("The command has run, and the user has been shown the result.")
            .and_tell(&format!("\n{start}{rest}"))
    }

    /// Runs the installer with these arguments, and returns all that it printed. A hook can do that
    /// for a skill, since it runs outside the sandbox, and only when the user has typed the command.
    pub fn run_installer(&self, arguments: &[&str]) -> Result<String> {
        let output = self.installer(arguments)?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned())
    }

    /// The same for a command that prints JSON.
    pub fn ask_installer<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<T> {
        let output = self.installer(&[arguments, &["--json"]].concat())?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn installer(&self, arguments: &[&str]) -> Result<Output> {
        let mut octet = Command::new(std::env::current_exe()?.with_file_name("octet"));
        octet.arg("--home").arg(self.home.path()).args(arguments);
        octet.output().context("cannot start octet")
    }
}
