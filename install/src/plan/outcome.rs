//! What a plan does, and the words for it.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use octet_host::Host;
use serde_json::Value;

use crate::binaries;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Entries(Entries),
    Tuned(Settings),
    /// A preset or a threshold that changes none of this host's settings.
    ChoiceNoted(Host),
    TuneUndone {
        files: Vec<Settings>,
        is_whole: bool,
    },
    /// Settings of an earlier release's tune that took an ability away, and were taken back.
    AbilitiesRestored(Vec<Settings>),
    CopiedPrograms {
        folder: PathBuf,
        names: Vec<&'static str>,
    },
    RemovedPrograms {
        folder: PathBuf,
        names: Vec<&'static str>,
    },
    KeptProgram {
        name: &'static str,
        used_by: PathBuf,
    },
    Removed(PathBuf),
    KeptInHome {
        folder: PathBuf,
        names: Vec<String>,
    },
}

/// Octet's hooks, rules, skills or servers in one of a host's files or folders.
#[derive(Debug, PartialEq)]
pub struct Entries {
    pub host: Host,
    pub path: PathBuf,
    pub changes: Vec<(Verb, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Added,
    Registered,
    Updated,
    Removed,
}

/// The values that change in one file.
#[derive(Debug, PartialEq)]
pub struct Settings {
    pub path: PathBuf,
    pub changes: Vec<SettingChange>,
}

#[derive(Debug, PartialEq)]
pub enum SettingChange {
    Set {
        key: String,
        value: Value,
        replaced: Option<Value>,
        remark: Option<String>,
    },
    ItemRemoved {
        key: String,
        item: Value,
    },
    Restored {
        key: String,
        value: Value,
    },
    Removed {
        key: String,
    },
    /// The user has changed it since the tune.
    Stays {
        key: String,
        value: Value,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Of [`Entries`], only where they are.
    Places,
    Full,
}

impl Outcome {
    pub fn lines(&self, detail: Detail) -> Vec<String> {
        let list = |verb: &str, folder: &Path, names: String| {
            vec![format!("{verb} {}: {names}", folder.display())]
        };
        let under = |heading: &str, files: &[Settings]| {
            [heading.to_owned()].into_iter().chain(files.iter().flat_map(Settings::lines)).collect()
        };
        match self {
            Outcome::Entries(entries) => entries.lines(detail),
            Outcome::Tuned(settings) => settings.lines(),
            Outcome::ChoiceNoted(host) => {
                vec![format!("{host}: no setting changes, but later tunes keep to this choice")]
            }
            Outcome::TuneUndone { files, is_whole: true } => under("The tune is undone:", files),
            Outcome::TuneUndone { files, .. } => under("Only a part of the tune is undone:", files),
            Outcome::AbilitiesRestored(files) => under(
                "An earlier tune had switched off servers or skills, or capped Read. That is taken back:",
                files,
            ),
            Outcome::CopiedPrograms { folder, names } => {
                list("Copied to", folder, names.join(", "))
            }
            Outcome::RemovedPrograms { folder, names } => {
                list("Removed from", folder, names.join(", "))
            }
            Outcome::KeptProgram { name, used_by } => {
                vec![format!("Kept {name}: {} uses it", used_by.display())]
            }
            Outcome::Removed(path) => vec![format!("Removed {}", path.display())],
            Outcome::KeptInHome { folder, names } => list("Kept in", folder, names.join(", ")),
        }
    }

    /// Takes out the claim that `path` is gone. Returns whether anything is left to say.
    pub(super) fn stands_without_removing(&mut self, path: &Path) -> bool {
        match self {
            Outcome::Removed(removed) => removed != path,
            Outcome::RemovedPrograms { folder, names } => {
                names.retain(|name| binaries::path(folder, name) != path);
                !names.is_empty()
            }
            _ => true,
        }
    }
}

impl Entries {
    fn lines(&self, detail: Detail) -> Vec<String> {
        let mut lines = vec![format!("{}: {}", self.host, self.path.display())];
        if detail == Detail::Full {
            lines.extend(self.changes.iter().map(|(verb, what)| format!("  {verb} {what}")));
        }
        lines
    }
}

impl Settings {
    fn lines(&self) -> Vec<String> {
        let changes = self.changes.iter().map(|change| format!("  {change}"));
        [self.path.display().to_string()].into_iter().chain(changes).collect()
    }

    /// What to tell the owner of a file that we may not write.
    pub fn by_hand(&self) -> String {
        let steps = Vec::from_iter(self.changes.iter().filter_map(SettingChange::instruction));
        format!(
            "{} is read-only and was left alone. Set this at its source:\n{}",
            self.path.display(),
            steps.join("\n")
        )
    }
}

impl SettingChange {
    fn instruction(&self) -> Option<String> {
        match self {
            SettingChange::ItemRemoved { key, item } => Some(format!("remove {item} from {key}")),
            SettingChange::Removed { key } => Some(format!("remove {key}")),
            SettingChange::Stays { .. } => None,
            _ => Some(self.to_string()),
        }
    }
}

impl fmt::Display for SettingChange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Set { key, value, replaced, remark } => {
                write!(f, "{key} = {value}")?;
                if let Some(own) = replaced {
                    write!(f, ", in place of your {own}")?;
                }
                remark.iter().try_for_each(|remark| write!(f, " ({remark})"))
            }
            Self::ItemRemoved { key, item } => write!(f, "{key} no longer has {item}"),
            Self::Restored { key, value } => write!(f, "{key} = {value} again"),
            Self::Removed { key } => write!(f, "{key} is removed"),
            Self::Stays { key, value } => {
                write!(f, "{key} stays {value}, as you have set it since")
            }
        }
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Verb::Added => "added",
            Verb::Registered => "registered",
            Verb::Updated => "updated",
            Verb::Removed => "removed",
        })
    }
}
