//! Octet in Codex: hooks that the user has to trust, and an MCP server in `config.toml`.

pub mod served;
mod server;
mod status_line;
mod trust;

use std::{path::PathBuf, process::Command};

use anyhow::Result;
use octet_common::env;
use octet_host::{Host, InForce, Slash};
use serde_json::Value;

use super::integration::{Integration, StatusLine, Visit, Wanted, Wish};
use crate::{
    binaries::SIDECAR,
    entry,
    findings::Report,
    found::{Found, Rules},
    json::Document,
    merge::Outcome,
    plan::{Plan, Verb},
    skills::{self, Spelling},
    target::{Scope, Target},
};

pub struct Codex;

impl Integration for Codex {
    fn skill(&self, command: Slash, spelling: Spelling) -> Result<Vec<(PathBuf, String)>> {
        let (path, text) = skills::file(command, Host::Codex, spelling, "")?;
        let is_known = command.row().is_known_to_the_model;
        let policy = format!("policy:\n  allow_implicit_invocation: {is_known}\n");
        Ok(vec![(path.clone(), text), (path.with_file_name("agents/openai.yaml"), policy)])
    }

    fn other_settings(&self, target: &Target) -> PathBuf {
        target.path.with_file_name("config.toml")
    }

    /// That file holds nothing but hooks.
    fn merge_settings(
        &self,
        _: &mut Document,
        _: &mut Found,
        _: &[&str],
        _: &Wanted,
        _: &mut Outcome,
    ) -> Result<()> {
        Ok(())
    }

    fn recognise_rules(&self, _: &Document) -> Rules {
        Rules::new()
    }

    fn status_line(&self, _: &Document) -> Option<StatusLine> {
        None
    }

    fn plan_line_server(
        &self,
        target: &Target,
        wish: Wish,
        spelling: Spelling,
        saved: &mut Option<String>,
        plan: &mut Plan,
    ) -> Result<()> {
        status_line::plan(&self.other_settings(target), wish, spelling, saved, plan)
    }

    fn has_line_server(&self, target: &Target) -> Result<bool> {
        status_line::is_on(&self.other_settings(target))
    }

    fn plan_tools(
        &self,
        target: &Target,
        wanted: Option<Spelling>,
        was_empty: bool,
        plan: &mut Plan,
    ) -> Result<Option<(Verb, String)>> {
        let config = self.other_settings(target);
        if target.may_touch(&config, wanted.is_some(), plan)? {
            server::plan(&config, wanted, was_empty, plan)?;
        }
        Ok(None)
    }

    fn tool_files(&self, target: &Target) -> Result<Vec<PathBuf>> {
        Ok(vec![self.other_settings(target)])
    }

    fn server(&self, target: &Target) -> Result<Option<Value>> {
        server::registered(&self.other_settings(target))
    }

    fn serves_hooks(&self, target: &Target, plan: &Plan) -> bool {
        server::serves_hooks(&self.other_settings(target), plan)
    }

    fn obstacles(&self, target: &Target, settings: &InForce, plan: &Plan) -> Result<Vec<String>> {
        let document = target.document_after(plan)?;
        let (shown, mut found) = (target.path.display(), Vec::new());
        let keys =
            document.get("").and_then(Value::as_object).into_iter().flat_map(|top| top.keys());
        for key in keys.filter(|key| !["hooks", "description"].contains(&key.as_str())) {
            found.push(format!(
                "Remove {key:?} from {shown}: it makes Codex ignore the whole file."
            ));
        }
        let config = self.other_settings(target);
        let beside = settings.layers().iter().find(|layer| layer.file.as_ref() == Some(&config));
        let events = beside.and_then(|layer| layer.values["hooks"].as_object());
        if events.is_some_and(|events| events.values().any(Value::is_array))
            && plan.edits(&target.path)
        {
            found.push(format!(
                "{} has hooks too. Codex warns about that, and runs both.",
                config.display()
            ));
        }
        Ok(found)
    }

    fn how_to_trust(&self, target: &Target) -> Vec<String> {
        let mut steps = vec![
            "In Codex, run /hooks and trust Octet's hooks. Until then they do not run.".into(),
        ];
        if target.scope == Scope::Project {
            steps.push("Codex loads a project's hooks only if you trust the project.".into());
        }
        steps
    }

    fn awaits_trust(&self, target: &Target) -> bool {
        trust::is_awaited(target)
    }

    fn without_sidecar(&self) -> Option<String> {
        let is_in_use = env("CODEX_CLI_PATH")?.contains(SIDECAR);
        is_in_use.then(|| "Unset CODEX_CLI_PATH, or ChatGPT Desktop cannot start Codex.".into())
    }

    /// Codex takes the account's shell, whose start-up files may get in a hook's way.
    fn shell(&self, script: &str) -> Command {
        let own =
            env("SHELL").filter(|it| cfg!(unix) && (it.ends_with("/bash") || it.ends_with("/zsh")));
        let Some(program) = own else { return Host::Codex.shell().run(script) };
        let mut command = Command::new(program);
        command.args(["-c", script]);
        command
    }

    fn only_it_can_tell(&self) -> &'static str {
        "its trust in the hooks"
    }

    fn examine(&self, visit: &Visit, report: &mut Report) {
        if visit.with_tools.is_some() {
            report.ok("mod", "Codex has no mods, so Octet cannot shed there".into());
        }
        report.check("trust", |report| trust::check(visit, report));
    }

    fn examine_system(&self, report: &mut Report) {
        if cfg!(windows) {
            let text = "Octet cannot compact a Codex session on Windows: it does that through Codex's background server, which it can reach only on Linux and macOS";
            report.warn(
                "host",
                text.into(),
                "Type /compact yourself, or have Codex compact earlier: octet tune",
            );
        }
    }

    fn extensions(&self, settings: &Value) -> Vec<String> {
        let tables =
            ["mcp_servers", "plugins"].into_iter().filter_map(|key| settings[key].as_object());
        let enabled = tables.flatten().filter(|(_, table)| table["enabled"] != false);
        let names = enabled.flat_map(|(name, table)| {
            [name.as_str()].into_iter().chain(entry::words(table).take(1))
        });
        names.map(str::to_owned).collect()
    }

    fn quiet_environment(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
}
