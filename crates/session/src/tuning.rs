//! Tuning: the settings that `usage-checkup` advises, and the record of those that `octet` has applied.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, ensure};
use octet_common::{Home, Timestamp, files};
use octet_host::{Entry, Host, InForce, Lever};
use octet_transcript::record::PartKind;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const VERSION: u32 = 1;

/// How much detail a user gives up for a saving. The gentlest comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// Only what loses no detail.
    Light,
    /// That, and the gentlest threshold that gets most of the saving.
    #[default]
    Balanced,
    /// All that pays.
    Max,
}

impl Preset {
    pub const ALL: [Preset; 3] = [Preset::Light, Preset::Balanced, Preset::Max];
    pub const NAMES: [&str; 3] = ["light", "balanced", "max"];
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Preset::NAMES[*self as usize])
    }
}

impl FromStr for Preset {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Preset> {
        let named = Preset::ALL.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(name));
        named.context("the presets are light, balanced and max")
    }
}

/// The settings for one host. Other tools read these fields. `None` means "leave it as it is".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Levers {
    /// The size of the context at which to compact. Under `automatic`, where that rule usually acts.
    pub compact_at: Option<u64>,
    /// In tokens.
    pub output_cap: Option<u64>,
    pub cache_ttl: Option<CacheTtl>,
    /// The most requests in one pause.
    pub keep_warm: u32,
    pub idle_compact_at: Option<u64>,
    /// Octet's automatic rule compacts, in place of the host's threshold.
    pub automatic: bool,
    /// The models that do better with a threshold of their own.
    pub compact_at_by_model: BTreeMap<String, u64>,
    /// The skills that are listed without their descriptions.
    #[serde(rename = "switch_off")]
    pub name_only: Vec<Unused>,
    /// The host's own tools that it describes only when the model asks for one.
    pub deferred_tools: Vec<String>,
    pub no_suggestions: bool,
    pub no_personality: bool,
}

impl Levers {
    /// Those that the host's own settings carry out. A model's own threshold comes after the general one.
    pub fn of_host(&self) -> Vec<Lever<'_>> {
        let general = self.compact_at.filter(|_| !self.automatic);
        let mut all = Vec::from_iter(general.map(|size| Lever::CompactAt { size, model: None }));
        for (model, size) in &self.compact_at_by_model {
            all.push(Lever::CompactAt { size: *size, model: Some(model) });
        }
        all.extend(self.output_cap.map(Lever::OutputCap));
        all.extend(self.cache_ttl.map(|_| Lever::LongCache));
        all.extend(self.no_suggestions.then_some(Lever::NoSuggestions));
        all.extend(self.no_personality.then_some(Lever::NoPersonality));
        all.extend(self.skills().map(Lever::NameOnly));
        all
    }

    pub fn skills(&self) -> impl Iterator<Item = &str> {
        let skills = self.name_only.iter().filter(|unused| unused.kind == PartKind::Skill);
        skills.map(|skill| skill.name.as_str())
    }
}

/// There is no way to say five minutes, which can cost a subscriber dearly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CacheTtl {
    #[serde(rename = "1h")]
    OneHour,
}

/// A skill that no session has used. A stored tune may also name an MCP server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unused {
    pub kind: PartKind,
    pub name: String,
}

/// `tune.json`: every tune that is still in force, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tunes {
    version: u32,
    pub tunes: Vec<Tune>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tune {
    pub at: Timestamp,
    pub host: Host,
    /// With a preset, the levers are all that is in force. Without one, they add to the tunes before.
    #[serde(default)]
    pub preset: Option<Preset>,
    pub levers: Levers,
    /// The user named the threshold.
    #[serde(default)]
    pub is_own_threshold: bool,
    /// Where the user's own setting had the host compact before.
    pub old_compact_at: Option<u64>,
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: PathBuf,
    /// Its whole text, which an undo puts back if nothing else has changed since. `None` for no file.
    pub before: Option<String>,
    /// The fingerprint of the text that the tune left.
    pub after: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// The names from the top of the file down to the setting.
    pub key: Vec<String>,
    pub before: Option<Value>,
    /// `Null` if the key was removed.
    pub after: Value,
    /// `after` was added to a list, and is not the key's whole value.
    pub is_item: bool,
}

impl Tune {
    /// Before there were presets, a tune applied all that paid.
    pub fn preset(&self) -> Preset {
        self.preset.unwrap_or(Preset::Max)
    }
}

impl Edit {
    /// The version of Octet's own settings is no news to the user.
    pub fn is_version(&self) -> bool {
        self.key == ["version"]
    }

    /// Whether the key, which now has `value`, is as this edit left it.
    pub fn stands(&self, value: Option<&Value>) -> bool {
        value.unwrap_or(&Value::Null) == &self.after
    }
}

impl Tunes {
    /// Those of a host whose levers are in force, the latest first.
    pub fn standing(&self, host: Host) -> Vec<&Tune> {
        let all = Vec::from_iter(self.tunes.iter().filter(|tune| tune.host == host));
        let complete = all.iter().rposition(|tune| tune.preset.is_some());
        all[complete.unwrap_or(0)..].iter().rev().copied().collect()
    }

    /// What gives a file the user's own values back, for each key that is still as a tune of this host left it.
    pub fn own_values<'a>(
        &self,
        host: Host,
        file: &Path,
        value_of: impl Fn(&[String]) -> Option<&'a Value>,
    ) -> Vec<Entry> {
        let files = self.tunes.iter().filter(|tune| tune.host == host).flat_map(|tune| &tune.files);
        let edits = files.filter(|it| it.path == file).flat_map(|it| &it.edits);
        let mut own = BTreeMap::<&[String], Option<&Value>>::new();
        for edit in edits.rev().filter(|edit| !edit.is_item && !edit.is_version()) {
            if edit.stands(own.get(&edit.key[..]).copied().unwrap_or_else(|| value_of(&edit.key))) {
                own.insert(&edit.key, edit.before.as_ref());
            }
        }
        let entry = |(key, value): (&[String], Option<&Value>)| Entry {
            key: key.to_vec(),
            value: value.cloned().unwrap_or_default(),
            remark: None,
        };
        own.into_iter().map(entry).collect()
    }

    /// A host's settings as they would be without any tune.
    pub fn untuned(&self, host: Host, settings: &InForce) -> InForce {
        settings
            .with(&self.own_values(host, settings.users_file(), |key| settings.users_value(key)))
    }

    pub fn path(home: &Home) -> PathBuf {
        home.path().join("tune.json")
    }

    pub fn load(home: &Home) -> Result<Tunes> {
        let path = Tunes::path(home);
        let Some(text) = files::read_text(&path)? else {
            return Ok(Tunes { version: VERSION, tunes: Vec::new() });
        };
        let tunes: Tunes = serde_json::from_str(&text).with_context(|| {
            format!("{} cannot be read; move it away, and find your earlier settings in backups/ beside it", path.display())
        })?;
        ensure!(tunes.version <= VERSION, "{} is from a newer Octet; use that", path.display());
        Ok(tunes)
    }
}
