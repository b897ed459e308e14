//! The commands that a binary answers by itself, so that they cost no request to the model.

use octet_common::{settings::catalog, text::first_lines};
use octet_host::{
    Host,
    hook::{Event, MAX_CONTEXT, Reply},
};

use super::Invocation;

pub struct Answered {
    pub skill: &'static str,
    pub binary: &'static str,
    /// How the arguments have to start. With others, the skill needs the model.
    pub arguments: &'static str,
}

const fn always(skill: &'static str, binary: &'static str) -> Answered {
    Answered { skill, binary, arguments: "" }
}

/// The mod hands these to their binaries, and the gate lets them pass.
pub const ANSWERED: &[Answered] = &[
    always("oct-checkup", "usage-checkup"),
    always("oct-limits", "usage-checkup"),
    always("oct-tune", "usage-checkup"),
    always("oct-pulse", "pulse-line"),
    always("oct-help", "nap-note"),
    always("oct-handoff", "nap-note"),
    always("oct-compact", "compact-queue"),
    always("oct-shed", "compact-queue"),
    always("oct-warm", "cache-age-gate"),
    always("attic-index", "attic-store"),
    always("attic-stats", "attic-store"),
    always("attic-pin", "attic-store"),
    always("attic-git", "attic-store"),
    always("attic-help", "attic-store"),
    Answered { skill: "oct-wake", binary: "nap-note", arguments: "--list" },
];

/// Whether a prompt calls one of [`ANSWERED`].
pub fn is_answered(prompt: &str, host: Host) -> bool {
    let Some(call) = prompt.trim_start().strip_prefix(host.skill_sign()) else {
        return false;
    };
    let (skill, arguments) = call.split_once(char::is_whitespace).unwrap_or((call, ""));
    ANSWERED.iter().any(|it| it.skill == skill && arguments.trim_start().starts_with(it.arguments))
}

/// Whether the user has called a command that nothing but this binary can answer.
pub(super) fn is_only_for(binary: &str, event: &Event, host: Host) -> bool {
    let is_called = |it: &Answered| event.skill(host).is_some_and(|(skill, _)| skill == it.skill);
    ANSWERED.iter().any(|it| it.binary == binary && it.arguments.is_empty() && is_called(it))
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

    /// Shows the result of one of [`ANSWERED`], by the cheapest route that the host has.
    pub fn show(&self, text: &str) -> Reply {
        if self.event.source.as_deref() == Some("mod") {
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
    pub fn run_installer(&self, arguments: &[&str]) -> anyhow::Result<String> {
        let mut octet =
            std::process::Command::new(std::env::current_exe()?.with_file_name("octet"));
        let output = octet.arg("--home").arg(self.home.path()).args(arguments).output();
        let output = anyhow::Context::context(output, "cannot start octet")?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned())
    }
}
