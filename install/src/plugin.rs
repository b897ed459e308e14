//! Claude Code's plugin: the mod, and the server of compact-queue's tools. Its source is `install/mod`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::{
    plan::{Change, Plan},
    skills::Spelling,
    stamped::{Bundle, Done},
};

pub const BINARY: &str = "compact-queue";
/// How Claude Code lists it.
pub const ID: &str = "octet@skills-dir";
/// Allows the server's three tools.
pub const RULE: &str = "mcp__plugin_octet_queue";

/// What the host writes beside a mod that it has loaded.
const GENERATED: [&str; 2] = [".claude-plugin/types", "tsconfig.json"];

/// The command and the arguments that start the server, on either host.
pub fn server(spelling: Spelling) -> Result<(String, Vec<String>)> {
    let mut words = spelling.words(BINARY)?;
    words.push("mcp".into());
    Ok((words.remove(0), words))
}

pub fn plan(root: &Path, wanted: Option<Spelling>, plan: &mut Plan) -> Result<Option<Done>> {
    let spelling = wanted.unwrap_or(Spelling(None));
    let (program, (command, args)) = (spelling.words(BINARY)?, server(spelling)?);
    let server =
        json!({"mcpServers": {"queue": {"command": command, "args": args, "alwaysLoad": true}}});
    let files = [
        ("hooks/register.tsx", include_str!("../mod/hooks/register.tsx").to_owned()),
        (
            "hooks/program.ts",
            format!("export const PROGRAM: readonly string[] = {}\n", json!(program)),
        ),
        ("hooks/hooks.json", include_str!("../mod/hooks/hooks.json").to_owned()),
        (".mcp.json", format!("{server:#}\n")),
        (
            ".claude-plugin/plugin.json",
            include_str!("../mod/.claude-plugin/plugin.json").to_owned(),
        ),
    ];
    let folder = PathBuf::from("skills/octet");
    let files = files.map(|(name, text)| (folder.join(name), text)).into();
    let start = plan.changes.len();
    let done =
        Bundle { name: "mod".into(), root: root.to_owned(), files }.plan(wanted.is_some(), plan);
    if done == Some(Done::Removed) {
        let generated = GENERATED.iter().map(|name| root.join(&folder).join(name));
        let removals = generated.filter(|path| path.exists()).map(|path| match path.is_dir() {
            true => Change::RemoveTree(path),
            false => Change::Store { path, text: None },
        });
        plan.changes.splice(start..start, removals);
    }
    Ok(done)
}
