//! Where each lever is set, on each host and in Octet's own settings.

use octet_common::{
    Host, Tokens, env,
    settings::{CONFIG_VERSION, Spec, catalog, same_key},
};
use octet_pricing::canonical_id;
use octet_session::tuning::Levers;
use octet_transcript::record::PartKind;
use serde_json::{Value, json};

use crate::settings_file::SettingsFile;

pub const WINDOW: &str = "autoCompactWindow";
const WINDOW_VARIABLE: &str = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
const CODEX_LIMIT: &str = "model_auto_compact_token_limit";

pub struct Wanted {
    pub key: Vec<String>,
    pub value: Value,
    pub how: How,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum How {
    Set,
    /// A lower value stays: the history under it cannot show what raising it would do.
    AtMost,
    AddToList,
}

fn wanted(how: How, key: &[&str], value: impl Into<Value>) -> Wanted {
    Wanted { key: key.iter().map(|name| name.to_string()).collect(), value: value.into(), how }
}

pub fn file_name(host: Host) -> &'static str {
    match host {
        Host::Claude => "settings.json",
        Host::Codex => "config.toml",
    }
}

pub fn in_hosts_file(host: Host, levers: &Levers, file: &SettingsFile) -> Vec<Wanted> {
    match host {
        Host::Claude => claude(levers, file),
        Host::Codex => codex(levers, file),
    }
}

/// Where the user's own setting has the host compact.
pub fn present_threshold(host: Host, file: &SettingsFile) -> Option<u64> {
    let key = if host == Host::Claude { WINDOW } else { CODEX_LIMIT };
    Some(file.get(&[key])?.as_u64()?.saturating_sub(buffer(host)))
}

/// What would keep a new threshold from acting.
pub fn obstacle(host: Host, levers: &Levers, file: &SettingsFile) -> Option<String> {
    if host != Host::Claude || levers.compact_at.is_none() || levers.automatic {
        return None;
    }
    if file.get(&["autoCompactEnabled"]) == Some(&Value::Bool(false)) {
        return Some(format!(
            "You have switched auto-compaction off, so {WINDOW} does nothing. Switch it on in /config, or let Octet compact after answers: octet config set compact-queue.auto true"
        ));
    }
    let is_overruled =
        env(WINDOW_VARIABLE).is_some() || file.get(&["env", WINDOW_VARIABLE]).is_some();
    is_overruled.then(|| format!("Unset {WINDOW_VARIABLE}, which overrules {WINDOW}."))
}

fn buffer(host: Host) -> u64 {
    host.traits().compaction_buffer.unwrap_or(0)
}

fn claude(levers: &Levers, file: &SettingsFile) -> Vec<Wanted> {
    let mut all = Vec::new();
    let window = |size: u64| size + buffer(Host::Claude);
    let of_model =
        |model: &str, size| wanted(How::AtMost, &["modelSettings", model, WINDOW], window(size));
    if let Some(size) = levers.compact_at.filter(|_| !levers.automatic) {
        all.push(wanted(How::AtMost, &[WINDOW], window(size)));
        // `/autocompact` saves a window for one model, which beats the general one.
        let overrules = |model: &&String| {
            file.get(&["modelSettings", model, WINDOW]).is_some()
                && !levers.compact_at_by_model.contains_key(&canonical_id(model))
        };
        all.extend(
            file.names(&["modelSettings"]).filter(overrules).map(|model| of_model(model, size)),
        );
    }
    for (model, size) in &levers.compact_at_by_model {
        let spelled = file.names(&["modelSettings"]).find(|name| canonical_id(name) == *model);
        all.push(of_model(spelled.unwrap_or(model), *size));
    }
    if let Some(tokens) = levers.output_cap {
        all.push(wanted(How::AtMost, &["bashOutputMaxChars"], tokens * Tokens::BYTES_EACH));
        all.push(wanted(
            How::AtMost,
            &["env", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"],
            tokens.to_string(),
        ));
    }
    all.extend(levers.cache_ttl.map(|ttl| wanted(How::Set, &["promptCacheTtl"], json!(ttl))));
    for unused in &levers.switch_off {
        let key = ["skillOverrides", &unused.name];
        match unused.kind {
            PartKind::McpServer => all.push(wanted(
                How::AddToList,
                &["deniedMcpServers"],
                json!({"serverName": unused.name}),
            )),
            _ if file.get(&key).is_some_and(|value| value == "off") => {}
            // The user can still call it by name.
            _ => all.push(wanted(How::Set, &key, "user-invocable-only")),
        }
    }
    all
}

fn codex(levers: &Levers, file: &SettingsFile) -> Vec<Wanted> {
    let mut all = Vec::new();
    all.extend(
        levers
            .compact_at
            .filter(|_| !levers.automatic)
            .map(|size| wanted(How::AtMost, &[CODEX_LIMIT], size)),
    );
    all.extend(
        levers.output_cap.map(|tokens| wanted(How::AtMost, &["tool_output_token_limit"], tokens)),
    );
    for unused in &levers.switch_off {
        if unused.kind == PartKind::Skill {
            all.push(wanted(
                How::AddToList,
                &["skills", "config"],
                json!({"name": unused.name, "enabled": false}),
            ));
            continue;
        }
        // A table for a server that is defined elsewhere would make Codex refuse the whole file.
        let is_it = |name: &&String| name.replace('-', "_") == unused.name.replace('-', "_");
        let server = file.names(&["mcp_servers"]).find(is_it);
        all.extend(server.map(|name| wanted(How::Set, &["mcp_servers", name, "enabled"], false)));
    }
    all
}

pub fn in_octets_file(host: Host, levers: &Levers, file: &SettingsFile) -> Vec<Wanted> {
    // Of two spellings, readers take the last.
    let setting = |how, spec: &Spec, value: Value| {
        let mut key = Vec::new();
        for name in spec.key.split('.') {
            let spelled = file.names(&key).rfind(|spelled| same_key(spelled, name));
            let name = spelled.cloned().unwrap_or(name.to_owned());
            key.push(name);
        }
        Wanted { key, value, how }
    };
    let mut all = Vec::new();
    all.extend(levers.automatic.then(|| setting(How::Set, &catalog::QUEUE_AUTO.spec, true.into())));
    all.extend(
        levers
            .idle_compact_at
            .map(|size| setting(How::AtMost, &catalog::idle_at(host).spec, size.into())),
    );
    all.extend(
        (levers.keep_warm > 0)
            .then(|| setting(How::Set, &catalog::KEEP_WARM.spec, levers.keep_warm.into())),
    );
    if !all.is_empty() && file.get(&["version"]).is_none() {
        all.insert(0, wanted(How::Set, &["version"], CONFIG_VERSION));
    }
    all
}
