//! The values that a tune wants in a host's settings and in Octet's own.

use octet_common::{
    Tokens,
    settings::{CONFIG_VERSION, Spec, as_text, catalog, same_key},
};
use octet_host::{Entry, Host, InForce};
use octet_session::tuning::Levers;
use serde_json::Value;

use crate::settings_file::SettingsFile;

/// Where two levers name one key, the later has it.
pub fn in_hosts_file(levers: &Levers, settings: &InForce) -> Vec<Entry> {
    let mut all: Vec<Entry> = Vec::new();
    for entry in levers.of_host().into_iter().filter_map(|lever| settings.entries(lever)).flatten()
    {
        all.retain(|earlier| earlier.key != entry.key);
        all.push(entry);
    }
    all
}

pub fn in_octets_file(host: Host, levers: &Levers, file: &SettingsFile) -> Vec<Entry> {
    let entry =
        |spec: &Spec, value: Value| Entry { key: as_spelled(spec, file), value, remark: None };
    let mut all = Vec::new();
    if levers.automatic {
        all.push(entry(&catalog::QUEUE_AUTO.spec, true.into()));
    }
    if let Some(size) = levers.idle_compact_at {
        let wanted = entry(&host.idle_at().spec, size.into());
        let own = file.get(&wanted.key).and_then(|own| as_text(own).parse::<Tokens>().ok());
        // A lower size stays: the history under it cannot show what raising it would do.
        all.extend(own.is_none_or(|own| own.0 > size).then_some(wanted));
    }
    if levers.keep_warm > 0 {
        all.push(entry(&catalog::KEEP_WARM.spec, levers.keep_warm.into()));
    }
    if !levers.deferred_tools.is_empty() {
        let wanted = entry(&catalog::DEFERRED_TOOLS.spec, levers.deferred_tools.clone().into());
        // A list of the user's own stays.
        all.extend(file.get(&wanted.key).is_none().then_some(wanted));
    }
    if !all.is_empty() && file.get(&["version"]).is_none() {
        all.insert(0, Entry::new(&["version"], CONFIG_VERSION));
    }
    all
}

/// A setting's key as the file has it. Of two spellings, readers take the last.
fn as_spelled(spec: &Spec, file: &SettingsFile) -> Vec<String> {
    let mut key = Vec::new();
    for name in spec.key.split('.') {
        let spelled = file.names(&key).rfind(|spelled| same_key(spelled, name));
        key.push(spelled.cloned().unwrap_or(name.to_owned()));
    }
    key
}
