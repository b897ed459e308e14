//! Ready-made hooks, for `hook RECIPE`.

use anyhow::Result;
use octet_cli::{self as cli, Output, table};
use octet_common::{Home, Share, Shell};
use octet_host::hook::EventName;
use serde::Serialize;

#[derive(Serialize)]
pub struct Recipe {
    pub name: &'static str,
    pub event: EventName,
    /// A share of the window.
    pub threshold: Share,
    about: &'static str,
    #[serde(skip)]
    action: Action,
}

enum Action {
    OnlyWarn,
    SaveHandoff,
    Compact,
    Log,
}

const RECIPES: [Recipe; 7] = [
    recipe(
        "save-note",
        "Saves a handoff after the answer that passes the threshold",
        EventName::Stop,
        0.3,
        Action::SaveHandoff,
    ),
    recipe(
        "compact",
        "Compacts after the answer that passes the threshold",
        EventName::Stop,
        0.2,
        Action::Compact,
    ),
    recipe(
        "warn-mid-turn",
        "Warns during a long turn, after the tool call that passes it",
        EventName::PostToolUse,
        0.3,
        Action::OnlyWarn,
    ),
    recipe(
        "warn-on-prompt",
        "Warns as you send a prompt into a context that has passed it",
        EventName::UserPromptSubmit,
        0.3,
        Action::OnlyWarn,
    ),
    recipe(
        "note-before-compaction",
        "Saves a handoff before each compaction",
        EventName::PreCompact,
        0.0,
        Action::SaveHandoff,
    ),
    recipe(
        "note-at-exit",
        "Saves a handoff when a large session ends",
        EventName::SessionEnd,
        0.1,
        Action::SaveHandoff,
    ),
    recipe(
        "log-at-exit",
        "Adds each session's last reading to ~/context.jsonl",
        EventName::SessionEnd,
        0.0,
        Action::Log,
    ),
];

const fn recipe(
    name: &'static str,
    about: &'static str,
    event: EventName,
    threshold: f64,
    action: Action,
) -> Recipe {
    Recipe { name, about, event, threshold: Share(threshold), action }
}

pub fn find(name: &str) -> Result<&'static Recipe> {
    let found = RECIPES.iter().find(|recipe| recipe.name.eq_ignore_ascii_case(name));
    let names = || Vec::from_iter(RECIPES.iter().map(|recipe| recipe.name)).join(", ");
    found.ok_or_else(|| cli::usage(format!("there is no recipe {name:?}; there are {}", names())))
}

#[derive(Serialize)]
pub struct List(&'static [Recipe]);

impl List {
    pub const ALL: List = List(&RECIPES);
}

impl Output for List {
    fn text(&self) -> String {
        let row =
            |it: &Recipe| format!("{}\t{:?}\t{}\t{}", it.name, it.event, it.threshold, it.about);
        let header = "RECIPE\tEVENT\tTHRESHOLD\tWHAT IT DOES".to_owned();
        table::from_tabbed([header].into_iter().chain(self.0.iter().map(row)))
    }
}

impl Recipe {
    /// The command that it runs over the threshold, in the system's shell.
    pub fn script(&self, home: &Home) -> Result<Option<String>> {
        let (binary, words): (_, &[_]) = match self.action {
            Action::OnlyWarn => return Ok(None),
            Action::SaveHandoff => ("nap-note", &["save", "--from-transcript"]),
            Action::Compact => ("compact-queue", &["now"]),
            Action::Log => ("saturation-check", &["json"]),
        };
        let program = std::env::current_exe()?.with_file_name(binary).display().to_string();
        let home = home.path().display().to_string();
        let line = Shell::SYSTEM.line(&[&[program.as_str(), "--home", &home], words].concat())?;
        let output = if matches!(self.action, Action::Log) { " >> ~/context.jsonl" } else { "" };
        Ok(Some(format!(
            "{line} --transcript {}{output}",
            Shell::SYSTEM.variable("SATURATION_TRANSCRIPT")
        )))
    }
}
