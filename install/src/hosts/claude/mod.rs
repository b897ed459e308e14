//! Octet in Claude Code: allow rules and the status line in its settings, and a plugin with the mod.

mod doctor;
mod permissions;
mod plugin;
mod status_line;

use std::{path::PathBuf, process::Command};

use anyhow::Result;
use octet_common::files;
use octet_host::{Host, InForce, Slash};
use serde_json::Value;

use super::integration::{Integration, StatusLine, Visit, Wanted, Wish};
use crate::{
    binaries::PULSE,
    entry,
    findings::Report,
    found::{Found, Rules},
    json::Document,
    merge::Outcome,
    plan::{Plan, Verb},
    skills::{self, RULES, Rule, Spelling},
    target::Target,
};

pub struct Claude;

impl Integration for Claude {
    fn skill(&self, command: Slash, spelling: Spelling) -> Result<Vec<(PathBuf, String)>> {
        let mut keys = format!("argument-hint: {}\n", Value::from(command.row().arguments));
        // With a grant of its own, a skill that the model calls would need the user's approval.
        if !command.row().is_known_to_the_model {
            let tools = Value::from(allowed_tools(command, spelling)?);
            keys += &format!("disable-model-invocation: true\nallowed-tools: {tools}\n");
        }
        Ok(vec![skills::file(command, Host::Claude, spelling, &keys)?])
    }

    fn other_settings(&self, target: &Target) -> PathBuf {
        target.path.with_file_name("settings.local.json")
    }

    fn merge_settings(
        &self,
        document: &mut Document,
        found: &mut Found,
        binaries: &[&str],
        wanted: &Wanted,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let rules = match wanted.skills.filter(|_| wanted.allow_rules) {
            Some(spelling) => permissions::wanted(spelling, binaries)?,
            None => Vec::new(),
        };
        permissions::merge(
            document,
            &mut found.blanks,
            &mut found.rules,
            binaries,
            &rules,
            outcome,
        )?;
        let saved = &mut found.status_line;
        match &wanted.status_line {
            Some((wish, command)) => status_line::merge(document, saved, *wish, command, outcome),
            None if binaries.contains(&PULSE) => {
                status_line::merge(document, saved, Wish::Remove, "", outcome)
            }
            None => Ok(()),
        }
    }

    fn recognise_rules(&self, document: &Document) -> Rules {
        permissions::recognise(document)
    }

    fn status_line(&self, document: &Document) -> Option<StatusLine> {
        Some(status_line::find(document))
    }

    fn plan_tools(
        &self,
        target: &Target,
        wanted: Option<Spelling>,
        _: bool,
        plan: &mut Plan,
    ) -> Result<Option<(Verb, String)>> {
        let name = "the plugin octet, with the mod and the compaction tools";
        Ok(plugin::plan(target, wanted, plan)?.map(|verb| (verb, name.to_owned())))
    }

    fn tool_files(&self, target: &Target) -> Result<Vec<PathBuf>> {
        let files = plugin::files(Spelling::new(Host::Claude, None))?;
        Ok(files.into_iter().map(|(name, _)| target.folder().join(name)).collect())
    }

    fn server(&self, target: &Target) -> Result<Option<Value>> {
        let text = files::read_text(&target.folder().join(plugin::FOLDER).join(".mcp.json"))?;
        let servers = text.and_then(|text| serde_json::from_str::<Value>(&text).ok());
        Ok(servers.and_then(|it| it.pointer("/mcpServers/queue").cloned()))
    }

    fn serves_hooks(&self, _: &Target, _: &Plan) -> bool {
        false
    }

    fn obstacles(&self, _: &Target, _: &InForce, _: &Plan) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn how_to_trust(&self, _: &Target) -> Vec<String> {
        Vec::new()
    }

    fn awaits_trust(&self, _: &Target) -> bool {
        false
    }

    fn without_sidecar(&self) -> Option<String> {
        None
    }

    fn shell(&self, script: &str) -> Command {
        Host::Claude.shell().run(script)
    }

    fn only_it_can_tell(&self) -> &'static str {
        "the mod"
    }

    fn examine(&self, visit: &Visit, report: &mut Report) {
        if let Some((target, reinstall)) = &visit.with_tools {
            let ask = |args: &[&str]| visit.program.ask(args, "", None);
            report.check("mod", |report| doctor::check_mod(target, reinstall, ask, report));
        }
    }

    fn examine_system(&self, _: &mut Report) {}

    fn extensions(&self, settings: &Value) -> Vec<String> {
        let plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
        let enabled = plugins.filter(|(_, is_on)| **is_on != false).map(|(name, _)| name.as_str());
        entry::words(&settings["statusLine"]).chain(enabled).map(str::to_owned).collect()
    }

    fn quiet_environment(&self) -> &'static [(&'static str, &'static str)] {
        &[("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")]
    }
}

/// What a skill may use in the turn in which it is called: its files, and the commands in its text.
fn allowed_tools(command: Slash, spelling: Spelling) -> Result<Vec<String>> {
    let mut tools = match command {
        Slash::Nap | Slash::Sleep => vec![permissions::spell(spelling, "Edit", "{drafts}/**")?],
        Slash::Wake => vec![permissions::spell(spelling, "Read", "{prompts}/**")?],
        _ => Vec::new(),
    };
    let is_run = |rule: &&Rule| {
        let call = format!("{{{}}} {}", rule.binary, rule.words.trim_end_matches(" *"));
        skills::text::body(command).contains(&call)
    };
    for rule in RULES.iter().filter(is_run) {
        tools.extend(permissions::for_shells(spelling, rule)?);
    }
    Ok(tools)
}
