//! Claude Code's plugin: the mod, and the server of compact-queue's tools. Its source is `install/mod`.

use std::path::PathBuf;

use anyhow::Result;
use octet_host::{Host, Slash};
use serde_json::{Map, Value, json};

use crate::{
    manifest::BINARIES,
    plan::{Change, Plan, Verb},
    skills::Spelling,
    stamped::Bundle,
    target::Target,
};

/// Allows the server's three tools.
pub const RULE: &str = "mcp__plugin_octet_queue";

pub const FOLDER: &str = "skills/octet";
/// What the host writes beside a mod that it has loaded.
const GENERATED: [&str; 2] = [".claude-plugin/types", "tsconfig.json"];

macro_rules! sources {
    ($($name:literal),+ $(,)?) => { [$(($name, include_str!(concat!("../../../mod/", $name)))),+] };
}

/// The first is in every release, so it says whose the JSON files are.
const SOURCES: [(&str, &str); 15] = sources![
    "hooks/register.tsx",
    "hooks/binary.ts",
    "hooks/commands.ts",
    "hooks/envelope.ts",
    "hooks/follow.ts",
    "hooks/gate.ts",
    "hooks/limits.ts",
    "hooks/question.tsx",
    "hooks/queue.tsx",
    "hooks/shed.ts",
    "hooks/subagents.ts",
    "hooks/tools.ts",
    "hooks/warm.ts",
    "hooks/hooks.json",
    ".claude-plugin/plugin.json",
];

/// The mod's `program.ts`: how to start each binary, which commands each answers, and which the menu hides.
fn programs(spelling: Spelling) -> Result<String> {
    let mut programs = Map::new();
    for binary in BINARIES.iter() {
        programs.insert((*binary).into(), json!(spelling.words(binary)?));
    }
    let rows = || Slash::ALL.iter().map(|command| command.row());
    let commands = rows().filter_map(|it| Some(json!([it.name, it.owner, it.answered_for?])));
    let hidden = rows().filter(|row| row.is_hidden).map(|row| row.name);
    Ok(format!(
        "export const PROGRAMS: Record<string, readonly string[]> = {}\nexport const COMMANDS: readonly [name: string, binary: string, start: string][] = {}\nexport const NOT_IN_THE_MENU: readonly string[] = {}\n",
        Value::from(programs),
        Value::from_iter(commands),
        Value::from_iter(hidden),
    ))
}

/// By their paths below the host's folder.
pub fn files(spelling: Spelling) -> Result<Vec<(PathBuf, String)>> {
    let mut server = spelling.server()?;
    server["alwaysLoad"] = true.into();
    let server = json!({"mcpServers": {"queue": server}});
    let generated =
        [("hooks/program.ts", programs(spelling)?), (".mcp.json", format!("{server:#}\n"))];
    let files = SOURCES.into_iter().map(|(name, text)| (name, text.to_owned())).chain(generated);
    Ok(files.map(|(name, text)| (PathBuf::from(FOLDER).join(name), text)).collect())
}

pub fn plan(target: &Target, wanted: Option<Spelling>, plan: &mut Plan) -> Result<Option<Verb>> {
    let files = files(wanted.unwrap_or(Spelling::new(Host::Claude, None)))?;
    let start = plan.changes.len();
    let done = Bundle { name: "mod".into(), target, files }.plan(wanted.is_some(), plan)?;
    if done == Some(Verb::Removed) {
        let generated = GENERATED.iter().map(|name| target.folder().join(FOLDER).join(name));
        let removals = generated.filter(|path| path.symlink_metadata().is_ok()).map(Change::Remove);
        plan.changes.splice(start..start, removals);
    }
    Ok(done)
}
