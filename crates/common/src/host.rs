//! The two programs that run our hooks, and the one table of what each can do.

use std::{fmt, path::PathBuf, str::FromStr};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::{clock::Span, home::folder_from};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    #[default]
    Claude,
    Codex,
}

/// What a host is called, where it keeps things, and what it can do. Code asks this, not which host it has.
#[derive(Debug)]
pub struct Traits {
    /// The name in flags and in JSON, which is also the host's command.
    pub id: &'static str,
    pub name: &'static str,
    /// The release that the real-host tests run.
    pub tested_version: &'static str,

    /// The variable that moves the host's folder, and that folder's usual name.
    pub folder: (&'static str, &'static str),
    /// The file that registers hooks, in the host's folder or in a project's.
    pub hooks_file: &'static str,
    /// The folders that hold its logs, each with how many folders deep a session's log lies.
    pub log_folders: &'static [(&'static str, u8)],
    /// The variable in which it tells its shell commands their session.
    pub session_variable: &'static str,
    /// The variable that names its window, and outlives `/clear`.
    pub window_variable: Option<&'static str>,
    /// The variable that says whether it runs in a terminal, an editor or an app.
    pub surface_variable: Option<&'static str>,
    /// The variable that is 0 when nobody is watching.
    pub attended_variable: Option<&'static str>,
    /// Its session ids start with the time, so only their ends tell them apart.
    pub has_ordered_ids: bool,

    /// What the user types before a skill's name.
    pub skill_sign: char,
    /// It has an event for a skill's call. Otherwise the call is seen as a prompt.
    pub expands_skills: bool,
    /// A registration can list a program's arguments, which saves a shell's start.
    pub has_exec_form: bool,
    /// Hooks run only once the user has trusted their text and their position in the file.
    pub needs_trust: bool,
    /// On Windows its shell is Git Bash if that is installed, and otherwise PowerShell.
    pub uses_git_bash: bool,
    pub has_allow_rules: bool,
    pub has_status_line: bool,
    pub has_mods: bool,
    /// A hook can replace a tool's output. On Codex a script would take the notice for the file.
    pub can_replace_output: bool,
    /// A stopped prompt goes back into the input box.
    pub returns_stopped_prompt: bool,
    /// Its model may write the host's memory folder and Octet's drafts.
    pub model_writes_files_outside: bool,
    /// A subagent can be given another model by name.
    pub can_choose_subagent_model: bool,

    /// A row reaches the log up to 100 ms after the hook that it belongs to has started.
    pub writes_log_late: bool,
    /// Subagents and compactions are logged in a folder of their session, not as sessions of their own.
    pub nests_logs: bool,
    /// The log has a reading of the account's limits with each response.
    pub logs_limits: bool,
    /// It has an event for a turn that ends in an error, and goes on by itself once a limit has reset.
    pub reports_failed_turns: bool,
    /// The log says how long the cache lasts. Otherwise these are its vendor's least.
    pub records_cache_life: bool,
    pub short_cache: Span,
    pub long_cache: Span,
    /// How far below the window that it shows and can be set to it compacts, if that is a fixed distance.
    pub compaction_buffer: Option<u64>,
    /// Each model can have its own size at which the host compacts.
    pub compacts_by_model: bool,
    /// The tools whose output a setting can cap. An empty name stands for all.
    pub capped_tools: &'static [(&'static str, Cut)],
}

/// What a host leaves of a tool's output that is over the cap.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// So many tokens, and the path of a file with the rest.
    ToPreview(u64),
    ToShareOfCap(f64),
}

const CLAUDE: Traits = Traits {
    id: "claude",
    name: "Claude Code",
    tested_version: "2.1.358",
    folder: ("CLAUDE_CONFIG_DIR", ".claude"),
    hooks_file: "settings.json",
    log_folders: &[("projects", 1)],
    session_variable: "CLAUDE_CODE_SESSION_ID",
    window_variable: Some("CLAUDE_PID"),
    surface_variable: Some("CLAUDE_CODE_ENTRYPOINT"),
    attended_variable: Some("CLAUDE_CODE_SESSION_ATTENDED"),
    has_ordered_ids: false,
    skill_sign: '/',
    expands_skills: true,
    has_exec_form: true,
    needs_trust: false,
    uses_git_bash: true,
    has_allow_rules: true,
    has_status_line: true,
    has_mods: true,
    can_replace_output: true,
    returns_stopped_prompt: true,
    model_writes_files_outside: true,
    can_choose_subagent_model: true,
    writes_log_late: true,
    nests_logs: true,
    logs_limits: false,
    reports_failed_turns: true,
    records_cache_life: true,
    short_cache: Span::minutes(5),
    long_cache: Span::minutes(60),
    compaction_buffer: Some(33_000),
    compacts_by_model: true,
    capped_tools: &[("Bash", Cut::ToPreview(600))],
};

const CODEX: Traits = Traits {
    id: "codex",
    name: "Codex",
    tested_version: "0.177.3",
    folder: ("CODEX_HOME", ".codex"),
    hooks_file: "hooks.json",
    log_folders: &[("sessions", 3), ("archived_sessions", 0)],
    session_variable: "CODEX_THREAD_ID",
    window_variable: None,
    surface_variable: None,
    attended_variable: None,
    has_ordered_ids: true,
    skill_sign: '$',
    expands_skills: false,
    has_exec_form: false,
    needs_trust: true,
    uses_git_bash: false,
    has_allow_rules: false,
    has_status_line: false,
    has_mods: false,
    can_replace_output: false,
    returns_stopped_prompt: false,
    model_writes_files_outside: false,
    can_choose_subagent_model: false,
    writes_log_late: false,
    nests_logs: false,
    logs_limits: true,
    reports_failed_turns: false,
    records_cache_life: false,
    short_cache: Span::minutes(30),
    long_cache: Span::minutes(30),
    compaction_buffer: None,
    compacts_by_model: false,
    capped_tools: &[("", Cut::ToShareOfCap(1.2))],
};

impl Host {
    pub const ALL: [Host; 2] = [Host::Claude, Host::Codex];

    pub const fn traits(self) -> &'static Traits {
        match self {
            Host::Claude => &CLAUDE,
            Host::Codex => &CODEX,
        }
    }

    pub fn id(self) -> &'static str {
        self.traits().id
    }

    pub fn other(self) -> Host {
        match self {
            Host::Claude => Host::Codex,
            Host::Codex => Host::Claude,
        }
    }

    /// The folder that holds the host's settings and logs.
    pub fn folder(self) -> Result<PathBuf> {
        let (variable, usual) = self.traits().folder;
        folder_from(variable, usual)
    }

    /// What the user types to run a skill.
    pub fn skill(self, name: &str) -> String {
        format!("{}{name}", self.traits().skill_sign)
    }

    /// The window of this host that we run under.
    pub fn window(self) -> Option<String> {
        self.traits().window_variable.and_then(crate::env)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.traits().name)
    }
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Host> {
        match Host::ALL.into_iter().find(|host| host.id().eq_ignore_ascii_case(text.trim())) {
            Some(host) => Ok(host),
            None => bail!("the host is claude or codex"),
        }
    }
}
