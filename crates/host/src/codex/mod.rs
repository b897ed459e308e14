//! Codex.

mod control;
mod layers;
mod profile;
mod settings;
mod worktree;

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{
    SessionId, Shell, Span, Tokens,
    settings::{Setting, catalog},
};
use serde_json::{Value, json};

use crate::{
    adapter::{Access, Adapter, Builtin, Cut, Start},
    hook::{Event, EventName, SkillCall},
    repository::AppWorktree,
};

pub struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "Codex"
    }

    fn tested_version(&self) -> &'static str {
        "0.177.3"
    }

    fn folder_name(&self) -> &'static str {
        ".codex"
    }

    fn folder_variable(&self) -> &'static str {
        "CODEX_HOME"
    }

    fn older_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn hooks_file(&self) -> &'static str {
        "hooks.json"
    }

    fn temp_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn app_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn folders_in_app(&self, _folder: &Path) -> Option<Vec<PathBuf>> {
        None
    }

    fn repository_of<'a>(&self, _worktree: &'a str) -> Option<&'a str> {
        None
    }

    fn app_worktree<'a>(&self, folder: &'a str) -> Option<AppWorktree<'a>> {
        worktree::around(folder)
    }

    fn toolkit_checkpoints(&self) -> Option<PathBuf> {
        None
    }

    fn project_variable(&self) -> &'static str {
        "CODEX_PROJECT_DIR"
    }

    fn session_variable(&self) -> &'static str {
        "CODEX_THREAD_ID"
    }

    fn started_this_shell(&self) -> bool {
        self.session_of_shell().is_some()
    }

    /// Its daemon gives every hook the environment of its first window.
    fn window(&self) -> Option<String> {
        None
    }

    fn surface(&self) -> Option<String> {
        None
    }

    fn is_attended(&self) -> bool {
        true
    }

    fn shell(&self) -> Shell {
        Shell::SYSTEM
    }

    /// Its ids start with the time, so only their ends differ.
    fn short_id<'a>(&self, id: &'a SessionId) -> &'a str {
        &id.as_str()[id.as_str().len().saturating_sub(8)..]
    }

    fn skill_sign(&self) -> char {
        '$'
    }

    fn skill_call<'a>(&self, event: &'a Event) -> Option<SkillCall<'a>> {
        let prompt =
            event.prompt.as_deref().filter(|_| event.name == EventName::UserPromptSubmit)?;
        SkillCall::in_prompt(prompt, self.skill_sign())
    }

    /// Anywhere in the prompt.
    fn loads_a_skill(&self, prompt: &str) -> bool {
        prompt.split_whitespace().any(|word| SkillCall::is_one(word, self.skill_sign()))
    }

    /// After an `@` it only types a file's path.
    fn attaches_a_mention(&self, _prompt: &str, _folder: &Path) -> bool {
        false
    }

    fn returns_stopped_prompt(&self) -> bool {
        false
    }

    fn how_to_recall_a_prompt(&self) -> &'static str {
        "bring it back with the Up key"
    }

    /// It ties the user's trust to this exact text: changing it makes everyone review the hook again.
    fn handler(&self, program: &str, arguments: &[&str], timeout_seconds: u32) -> Result<Value> {
        let command = self.shell().line(&[&[program], arguments].concat())?;
        Ok(json!({ "type": "command", "command": command, "timeout": timeout_seconds }))
    }

    fn needs_trust(&self) -> bool {
        true
    }

    fn has_status_line(&self) -> bool {
        false
    }

    fn has_mods(&self) -> bool {
        false
    }

    /// Its model's script would take a notice for the file.
    fn can_replace_output(&self) -> bool {
        false
    }

    fn model_writes_files_outside(&self) -> bool {
        false
    }

    fn can_choose_subagent_model(&self) -> bool {
        false
    }

    fn resumes_after_a_limit(&self) -> bool {
        false
    }

    fn compaction_buffer(&self) -> Option<u64> {
        None
    }

    fn threshold_name(&self) -> &'static str {
        "auto-compact limit"
    }

    fn how_to_set_threshold(&self, window: Tokens) -> String {
        format!(
            "put model_auto_compact_token_limit = {} at the top of Codex's config.toml",
            window.0
        )
    }

    fn how_to_get_long_cache(&self) -> Option<&'static str> {
        None
    }

    fn cut_of(&self, _tool: &str) -> Option<Cut> {
        Some(Cut::ToShareOfCap(1.2))
    }

    /// It defers those by itself.
    fn rare_tools(&self) -> &'static [Builtin] {
        &[]
    }

    /// It lists every skill by name alone already.
    fn bundled_skills(&self) -> &'static [Builtin] {
        &[]
    }

    fn headless_arguments<'a>(
        &self,
        model: Option<&'a str>,
        start: Start<'a>,
        access: Access,
    ) -> Vec<&'a str> {
        let sandbox = match access {
            Access::Read => "read-only",
            Access::Project => "workspace-write",
        };
        let mut all = vec!["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox];
        all.extend(model.into_iter().flat_map(|model| ["--model", model]));
        match start {
            Start::Fresh => {}
            Start::Fork(id) => all.extend(["fork", id]),
            Start::Resume(id) => all.extend(["resume", id]),
        }
        all.push("-");
        all
    }

    fn short_turn_arguments(&self) -> &'static [&'static str] {
        &[]
    }

    fn benchmark_model(&self) -> Option<&'static str> {
        None
    }

    fn gate_break(&self) -> &'static Setting<Option<Span>> {
        &catalog::GATE_CODEX_BREAK
    }

    fn default_threshold(&self) -> Tokens {
        Tokens(245_000)
    }

    fn idle_at(&self) -> &'static Setting<Option<Tokens>> {
        &catalog::CODEX_IDLE_AT
    }

    fn cost_line(&self) -> &'static Setting<bool> {
        &catalog::CODEX_COST_LINE
    }
}
