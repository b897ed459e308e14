//! Claude Code.

mod builtins;
mod compaction;
mod control;
mod desktop;
mod folder;
mod layers;
mod memory;
mod settings;
mod subagents;
mod tool_search;

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{
    SessionId, Shell, Span, Tokens, env, git_bash,
    settings::{Setting, catalog},
};
use serde_json::{Value, json};

pub use self::settings::MOD_ID;
use crate::{
    adapter::{Access, Adapter, Builtin, Cut, Start},
    hook::{Event, EventName, SkillCall},
    repository::AppWorktree,
};

pub struct Claude;

impl Adapter for Claude {
    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn tested_version(&self) -> &'static str {
        "2.1.358"
    }

    fn folder_name(&self) -> &'static str {
        folder::NAME
    }

    fn folder_variable(&self) -> &'static str {
        folder::VARIABLE
    }

    fn older_folders(&self) -> Vec<PathBuf> {
        folder::older()
    }

    fn hooks_file(&self) -> &'static str {
        "settings.json"
    }

    /// It does not tell hooks which one it has chosen.
    fn temp_folders(&self) -> Vec<PathBuf> {
        #[cfg(unix)]
        {
            let mut roots = vec![std::env::temp_dir(), PathBuf::from("/tmp")];
            roots.extend(env("CLAUDE_CODE_TMPDIR").map(PathBuf::from));
            roots.dedup();
            let name = format!("claude-{}", rustix::process::geteuid().as_raw());
            roots.iter().map(|root| root.join(&name)).collect()
        }
        #[cfg(not(unix))]
        Vec::new()
    }

    fn app_folders(&self) -> Vec<PathBuf> {
        desktop::folders()
    }

    fn folders_in_app(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        desktop::tasks_in(folder)
    }

    fn repository_of<'a>(&self, worktree: &'a str) -> Option<&'a str> {
        let places = ["/.claude/worktrees/", "\\.claude\\worktrees\\"];
        places.iter().find_map(|place| Some(worktree.split_once(place)?.0))
    }

    fn app_worktree<'a>(&self, _folder: &'a str) -> Option<AppWorktree<'a>> {
        None
    }

    fn toolkit_checkpoints(&self) -> Option<PathBuf> {
        Some(self.folder().ok()?.join("summaries"))
    }

    fn project_variable(&self) -> &'static str {
        "CLAUDE_PROJECT_DIR"
    }

    fn session_variable(&self) -> &'static str {
        "CLAUDE_CODE_SESSION_ID"
    }

    fn started_this_shell(&self) -> bool {
        self.session_of_shell().or(env("CLAUDECODE")).is_some()
    }

    fn window(&self) -> Option<String> {
        env("CLAUDE_PID")
    }

    fn surface(&self) -> Option<String> {
        env("CLAUDE_CODE_ENTRYPOINT")
    }

    fn is_attended(&self) -> bool {
        env("CLAUDE_CODE_SESSION_ATTENDED").as_deref() != Some("0")
    }

    fn shell(&self) -> Shell {
        if cfg!(windows) && git_bash().is_some() { Shell::Posix } else { Shell::SYSTEM }
    }

    fn short_id<'a>(&self, id: &'a SessionId) -> &'a str {
        id.as_str().get(..8).unwrap_or(id.as_str())
    }

    fn skill_sign(&self) -> char {
        '/'
    }

    fn skill_call<'a>(&self, event: &'a Event) -> Option<SkillCall<'a>> {
        let name = event
            .command_name
            .as_deref()
            .filter(|_| event.name == EventName::UserPromptExpansion)?;
        Some(SkillCall::new(name, event.command_args.as_deref().unwrap_or_default()))
    }

    /// Only as the first word.
    fn loads_a_skill(&self, prompt: &str) -> bool {
        prompt
            .split_whitespace()
            .next()
            .is_some_and(|word| SkillCall::is_one(word, self.skill_sign()))
    }

    /// It attaches the file, folder, agent or MCP resource after an `@`.
    fn attaches_a_mention(&self, prompt: &str, folder: &Path) -> bool {
        let is_attached = |name: &str| {
            let name = name.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
            let path = name.split('#').next().unwrap_or_default();
            let is_special = name.starts_with(['"', '~']) || name.starts_with("agent-");
            is_special || name.contains(':') || (!path.is_empty() && folder.join(path).exists())
        };
        prompt.split_whitespace().filter_map(|word| word.strip_prefix('@')).any(is_attached)
    }

    fn returns_stopped_prompt(&self) -> bool {
        true
    }

    /// It keeps a stopped prompt out of its history.
    fn how_to_recall_a_prompt(&self) -> &'static str {
        "enter it again"
    }

    /// With a list of arguments it starts no shell.
    fn handler(&self, program: &str, arguments: &[&str], timeout_seconds: u32) -> Result<Value> {
        Ok(
            json!({ "type": "command", "command": program, "args": arguments, "timeout": timeout_seconds }),
        )
    }

    fn needs_trust(&self) -> bool {
        false
    }

    fn has_status_line(&self) -> bool {
        true
    }

    fn has_mods(&self) -> bool {
        true
    }

    fn can_replace_output(&self) -> bool {
        true
    }

    fn model_writes_files_outside(&self) -> bool {
        true
    }

    fn can_choose_subagent_model(&self) -> bool {
        true
    }

    fn resumes_after_a_limit(&self) -> bool {
        true
    }

    fn compaction_buffer(&self) -> Option<u64> {
        Some(compaction::USUAL_DISTANCE)
    }

    fn threshold_name(&self) -> &'static str {
        "autoCompactWindow"
    }

    fn how_to_set_threshold(&self, window: Tokens) -> String {
        format!("in Claude Code, /autocompact {window} with each model that you use")
    }

    fn how_to_get_long_cache(&self) -> Option<&'static str> {
        Some(r#"put "promptCacheTtl": "1h" into Claude Code's settings.json"#)
    }

    fn rare_tools(&self) -> &'static [Builtin] {
        builtins::RARE_TOOLS
    }

    fn bundled_skills(&self) -> &'static [Builtin] {
        builtins::SKILLS
    }

    fn cut_of(&self, tool: &str) -> Option<Cut> {
        (tool == "Bash").then_some(Cut::ToPreview(600))
    }

    /// It goes by the user's allow rules, whatever access is asked for.
    fn headless_arguments<'a>(
        &self,
        model: Option<&'a str>,
        start: Start<'a>,
        _access: Access,
    ) -> Vec<&'a str> {
        let mut all = vec!["-p", "--output-format", "json", "--permission-mode", "default"];
        all.extend(model.into_iter().flat_map(|model| ["--model", model]));
        match start {
            Start::Fresh => {}
            Start::Fork(id) => all.extend(["--resume", id, "--fork-session"]),
            Start::Resume(id) => all.extend(["--resume", id]),
        }
        all
    }

    fn short_turn_arguments(&self) -> &'static [&'static str] {
        &["--max-turns", "3"]
    }

    fn benchmark_model(&self) -> Option<&'static str> {
        Some("sonnet")
    }

    fn gate_break(&self) -> &'static Setting<Option<Span>> {
        &catalog::GATE_CLAUDE_BREAK
    }

    fn default_threshold(&self) -> Tokens {
        Tokens(367_000)
    }

    fn idle_at(&self) -> &'static Setting<Option<Tokens>> {
        &catalog::CLAUDE_IDLE_AT
    }

    fn cost_line(&self) -> &'static Setting<bool> {
        &catalog::CLAUDE_COST_LINE
    }
}
