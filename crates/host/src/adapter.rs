//! The trait that says how hosts differ.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{SessionId, Shell, Span, Tokens, env, folder_from, settings::Setting};
use serde_json::Value;

use crate::{
    hook::{Event, SkillCall},
    repository::AppWorktree,
};

/// The session in which a turn without a terminal runs.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Fresh,
    Fork(&'a str),
    Resume(&'a str),
}

/// What the host's sandbox allows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Project,
}

/// A tool or a skill that comes with a host.
pub struct Builtin {
    pub name: &'static str,
    /// What it usually takes of a request.
    pub bytes: u64,
}

/// What a host leaves of a tool's output that is over the cap.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// So many tokens, and the path of a file with the rest.
    ToPreview(u64),
    ToShareOfCap(f64),
}

pub trait Adapter {
    // Its name and its folders.

    fn name(&self) -> &'static str;

    /// The release that the real-host tests run.
    fn tested_version(&self) -> &'static str;

    /// The name of its folder, in the user's home and in a project.
    fn folder_name(&self) -> &'static str;

    /// The variable that moves the user's one.
    fn folder_variable(&self) -> &'static str;

    /// The folder that holds its settings and logs.
    fn folder(&self) -> Result<PathBuf> {
        folder_from(self.folder_variable(), self.folder_name())
    }

    /// The folders in which earlier releases have kept the same account's logs. They need not exist.
    fn older_folders(&self) -> Vec<PathBuf>;

    /// The file that registers hooks, in its folder or in a project's.
    fn hooks_file(&self) -> &'static str;

    /// The temp folders that it gives a sandboxed command in place of the system's.
    fn temp_folders(&self) -> Vec<PathBuf>;

    /// The folders in which its desktop app keeps sessions of the same account.
    fn app_folders(&self) -> Vec<PathBuf>;

    /// If this is such a folder, those in it that are laid out like the host's own.
    fn folders_in_app(&self, folder: &Path) -> Option<Vec<PathBuf>>;

    /// The repository of a worktree that it has made, by the path alone, since it deletes them again.
    fn repository_of<'a>(&self, worktree: &'a str) -> Option<&'a str>;

    /// The worktree that this folder is in, if its desktop app has made that outside the repository.
    fn app_worktree<'a>(&self, folder: &'a str) -> Option<AppWorktree<'a>>;

    /// Where oct-toolkit has kept its checkpoints, if it ran on this host.
    fn toolkit_checkpoints(&self) -> Option<PathBuf>;

    // What it tells the processes that it starts.

    /// The variable that may name the folder in which a session started.
    fn project_variable(&self) -> &'static str;

    /// The variable in which it tells its shell commands their session.
    fn session_variable(&self) -> &'static str;

    fn session_of_shell(&self) -> Option<String> {
        env(self.session_variable())
    }

    /// Whether its model may have started this process.
    fn started_this_shell(&self) -> bool;

    /// A name for the window that this process runs under, which outlives `/clear`.
    fn window(&self) -> Option<String>;

    /// Whether it runs in a terminal, an editor or an app, by its own name for that.
    fn surface(&self) -> Option<String>;

    /// False where it says that nobody is watching.
    fn is_attended(&self) -> bool;

    /// The shell in which it runs its model's commands and its status line.
    fn shell(&self) -> Shell;

    /// Eight characters that tell its sessions apart.
    fn short_id<'a>(&self, id: &'a SessionId) -> &'a str;

    // Prompts and skills.

    /// What the user types before a skill's name.
    fn skill_sign(&self) -> char;

    /// What the user types to run a skill.
    fn skill(&self, name: &str) -> String {
        format!("{}{name}", self.skill_sign())
    }

    /// The skill that this event calls, if it is the event in which to answer one.
    fn skill_call<'a>(&self, event: &'a Event) -> Option<SkillCall<'a>>;

    /// Whether it would load a skill for this prompt.
    fn loads_a_skill(&self, prompt: &str) -> bool;

    /// Whether it would attach something that this prompt mentions.
    fn attaches_a_mention(&self, prompt: &str, folder: &Path) -> bool;

    /// A stopped prompt goes back into the input box.
    fn returns_stopped_prompt(&self) -> bool;

    /// How the user gets a stopped prompt back once it has left the box.
    fn how_to_recall_a_prompt(&self) -> &'static str;

    // Hooks, and what else it can do.

    /// The entry in [`Adapter::hooks_file`] that runs a program.
    fn handler(&self, program: &str, arguments: &[&str], timeout_seconds: u32) -> Result<Value>;

    /// Hooks run only once the user has trusted their text and their position in the file.
    fn needs_trust(&self) -> bool;

    fn has_status_line(&self) -> bool;

    fn has_mods(&self) -> bool;

    /// A hook can replace a tool's output.
    fn can_replace_output(&self) -> bool;

    /// Its model may write the host's memory folder and Octet's drafts.
    fn model_writes_files_outside(&self) -> bool;

    /// A subagent can be given another model by name.
    fn can_choose_subagent_model(&self) -> bool;

    /// It offers to go on by itself once a limit has reset.
    fn resumes_after_a_limit(&self) -> bool;

    /// How far below the window that it shows it usually compacts, if that is a fixed distance.
    fn compaction_buffer(&self) -> Option<u64>;

    /// What its users call the setting that makes it compact.
    fn threshold_name(&self) -> &'static str;

    fn how_to_set_threshold(&self, window: Tokens) -> String;

    /// `None` if the cache's lifetime cannot be chosen.
    fn how_to_get_long_cache(&self) -> Option<&'static str>;

    /// Its own tools that most sessions never call, and that Octet can have it defer.
    fn rare_tools(&self) -> &'static [Builtin];

    /// The skills that come with it, and that it describes in every request.
    fn bundled_skills(&self) -> &'static [Builtin];

    /// What its cap on output does to a result of this tool, if it reaches that tool.
    fn cut_of(&self, tool: &str) -> Option<Cut>;

    /// The arguments for one turn without a terminal, whose prompt comes on standard input.
    fn headless_arguments<'a>(
        &self,
        model: Option<&'a str>,
        start: Start<'a>,
        access: Access,
    ) -> Vec<&'a str>;

    /// The arguments that keep such a turn to a few requests.
    fn short_turn_arguments(&self) -> &'static [&'static str];

    /// A cheap model that every account has.
    fn benchmark_model(&self) -> Option<&'static str>;

    // Those of Octet's settings that each host has one of.

    fn gate_break(&self) -> &'static Setting<Option<Span>>;

    fn idle_at(&self) -> &'static Setting<Option<Tokens>>;

    /// The size at which it compacts its default model, if nothing is set.
    fn default_threshold(&self) -> Tokens;

    fn cost_line(&self) -> &'static Setting<bool>;
}
