//! Octet's slash commands. The skills, the hooks' matchers, the help and the mod all follow from one table.

mod row;
mod table;

use self::row::{HelpPage, Listing};
pub use self::{row::Row, table::Slash};
use crate::{
    Host,
    hook::{Event, SkillCall},
};

/// Whole prompts that mean `/attic off`.
pub const ATTIC_OFF: [&str; 2] = ["stop attic", "attic off"];
/// So does this one, but only in a project with an attic, since other tools know it too.
pub const NORMAL_MODE: &str = "normal mode";

struct HelpLine {
    commands: String,
    text: String,
}

impl Event<'_> {
    /// The skill that the user has called, and its arguments as they were typed.
    pub fn slash(&self, host: Host) -> Option<(Slash, &str)> {
        let call = host.skill_call(self)?;
        Some((Slash::named(call.name)?, call.arguments))
    }
}

impl HelpPage {
    fn command(self) -> Slash {
        match self {
            HelpPage::Octet => Slash::Help,
            HelpPage::Attic => Slash::AtticHelp,
        }
    }
}

impl Slash {
    pub fn named(name: &str) -> Option<Slash> {
        Slash::ALL.iter().copied().find(|command| command.row().name == name)
    }

    pub fn owned_by(binary: &str) -> impl Iterator<Item = Slash> {
        Slash::ALL.iter().copied().filter(move |command| command.row().owner == binary)
    }

    /// The command that a prompt in plain words may stand for.
    pub fn meant_by(prompt: &str) -> Option<Slash> {
        let mut phrases = ATTIC_OFF.into_iter().chain([NORMAL_MODE]);
        phrases.any(|phrase| prompt.trim().eq_ignore_ascii_case(phrase)).then_some(Slash::Attic)
    }

    /// What the user types.
    pub fn on(self, host: Host) -> String {
        host.skill(self.row().name)
    }

    pub fn suits(self, host: Host) -> bool {
        !self.row().needs_mod || host.has_mods()
    }

    /// Whether its owner answers a call with these arguments by itself, with no request to the model.
    pub fn is_answered(self, arguments: &str) -> bool {
        self.row().answered_for.is_some_and(|start| arguments.starts_with(start))
    }

    /// The commands that this help command lists, but for those of binaries that are not installed.
    pub fn listing(self, host: Host, is_installed: impl Fn(&str) -> bool) -> String {
        let mut lines = Vec::new();
        let mut is_on_this_page = false;
        for command in Slash::ALL.iter().filter(|it| it.suits(host) && is_installed(it.row().owner))
        {
            let typed = command.on(host) + command.row().listed_with;
            match (command.row().listing, lines.last_mut()) {
                (Listing::Line { help, text }, _) if help.command() == self => {
                    is_on_this_page = true;
                    lines.push(HelpLine {
                        commands: typed,
                        text: text.replace('/', &host.skill("")),
                    });
                }
                (Listing::OnTheLineAbove, Some(above)) if is_on_this_page => {
                    above.commands += &format!(", {typed}");
                }
                _ => is_on_this_page = false,
            }
        }
        let width = lines.iter().map(|line| line.commands.len()).max().unwrap_or(0);
        let lines = lines.iter().map(|line| format!("{:width$}  {}", line.commands, line.text));
        Vec::from_iter(lines).join("\n")
    }
}

/// Whether a prompt calls a command that costs no request, so that the gate may let it pass.
pub fn is_answered(prompt: &str, host: Host) -> bool {
    SkillCall::in_prompt(prompt, host.skill_sign())
        .filter(|call| prompt.trim_start().starts_with(&host.skill(call.name)))
        .is_some_and(|call| {
            Slash::named(call.name).is_some_and(|it| it.is_answered(call.arguments))
        })
}
