//! Our MCP server in Codex's `config.toml`. No other key there is touched.

use std::path::Path;

use anyhow::{Context, Result};
use octet_common::{files, settings::catalog};
use octet_host::Host;
use serde_json::Value;

use crate::{
    binaries::QUEUE,
    plan::{self, Entries, Kind, Outcome, Plan, Verb, is_read_only},
    settings_file::SettingsFile,
    skills::Spelling,
};

const SERVERS: &str = "mcp_servers";
pub const NAME: &str = "octet";

/// A file that ends up empty is removed, unless it `was_empty` before Octet came.
pub fn plan(path: &Path, wanted: Option<Spelling>, was_empty: bool, plan: &mut Plan) -> Result<()> {
    let shown = path.display();
    plan.clear_draft(path);
    let before = plan.text(path)?;
    if wanted.is_none() && !before.as_ref().is_some_and(|text| text.contains(QUEUE)) {
        return Ok(());
    }
    let refusal = || plan::needs_fixing(path);
    let mut file = SettingsFile::with_text(path, before.clone()).with_context(refusal)?;
    match (file.get(&[SERVERS, NAME]).map(is_ours), wanted) {
        (Some(false) | None, None) => {}
        (Some(true), None) => file.remove(&[SERVERS, NAME].map(String::from))?,
        (Some(false), Some(_)) => plan.leave(format!(
            "{shown} has another [{SERVERS}.{NAME}], so Codex did not get Octet's tools."
        )),
        (_, Some(spelling)) => register(&mut file, spelling).with_context(refusal)?,
    }
    if file.text == before {
        return Ok(());
    }
    if is_read_only(path) {
        let task = match wanted {
            None => "Remove it at its source.".to_owned(),
            Some(spelling) => {
                let mut snippet = SettingsFile::with_text(path, None)?;
                register(&mut snippet, spelling)?;
                format!("Add this at its source:\n{}", snippet.text.unwrap_or_default())
            }
        };
        plan.leave(format!("{shown} is read-only, and [{SERVERS}.{NAME}] was left alone. {task}"));
        return Ok(());
    }
    let verb = if wanted.is_some() { Verb::Registered } else { Verb::Removed };
    let changes = vec![(verb, format!("the MCP server {NAME}"))];
    plan.done.push(Outcome::Entries(Entries { host: Host::Codex, path: path.to_owned(), changes }));
    let after = file.text.filter(|text| !text.is_empty() || was_empty || path.is_symlink());
    plan.write(Kind::Settings, path, before, after);
    Ok(())
}

/// Our server's table, if the file has it.
pub fn registered(path: &Path) -> Result<Option<Value>> {
    let Ok(file) = SettingsFile::with_text(path, files::read_text(path)?) else { return Ok(None) };
    Ok(file.get(&[SERVERS, NAME]).filter(|server| is_ours(server)).cloned())
}

/// Codex shows a failure at every event whose server is missing or switched off.
pub fn serves_hooks(path: &Path, plan: &Plan) -> bool {
    let Ok(file) = SettingsFile::with_text(path, plan.text_after(path)) else { return false };
    file.get(&[SERVERS, NAME]).is_some_and(|server| {
        is_ours(server) && server["enabled"] != false && server["enabled_tools"].is_null()
    })
}

/// The homes, and the settings that a served hook goes by.
fn variables() -> Value {
    let settings = [
        catalog::OFF.spec,
        catalog::SATURATION_OFF.spec,
        catalog::LIMIT_WARN_AT.spec,
        catalog::NAP_OFF.spec,
    ];
    let homes = ["CODEX_HOME", "OCTET_HOME"].map(String::from);
    homes.into_iter().chain(settings.map(|it| it.variable())).collect()
}

fn is_ours(server: &Value) -> bool {
    let command = server["command"].as_str().unwrap_or_default();
    Path::new(command).file_stem().is_some_and(|name| name == QUEUE)
}

/// Keys that the user has added to our table stay.
fn register(file: &mut SettingsFile, spelling: Spelling) -> Result<()> {
    let server = spelling.server()?;
    let keys = [
        ("command", server["command"].clone()),
        ("args", server["args"].clone()),
        // Codex gives a server almost no environment.
        ("env_vars", variables()),
        // Or the model would see no rule on when to call them.
        ("omit_tools_from", Value::from_iter(["deferred"])),
    ];
    for (name, value) in keys {
        let key = [SERVERS, NAME, name].map(String::from);
        if file.get(&key) != Some(&value) {
            file.set(&key, &value)?;
        }
    }
    Ok(())
}
