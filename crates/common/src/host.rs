//! The two programs that run our hooks.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::home::folder_from;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    #[default]
    Claude,
    Codex,
}

impl Host {
    pub const ALL: [Host; 2] = [Host::Claude, Host::Codex];

    /// The name in flags and in JSON, which is also the host's command.
    pub fn id(self) -> &'static str {
        match self {
            Host::Claude => "claude",
            Host::Codex => "codex",
        }
    }

    /// The release that the real-host tests run.
    pub const fn tested_version(self) -> &'static str {
        match self {
            Host::Claude => "2.1.358",
            Host::Codex => "0.177.3",
        }
    }

    /// The folder that holds the host's settings and logs.
    pub fn folder(self) -> Result<PathBuf> {
        match self {
            Host::Claude => folder_from("CLAUDE_CONFIG_DIR", ".claude"),
            Host::Codex => folder_from("CODEX_HOME", ".codex"),
        }
    }

    /// The file that registers hooks, in the host's folder or in a project's.
    pub fn hooks_file_in(self, folder: &Path) -> PathBuf {
        folder.join(match self {
            Host::Claude => "settings.json",
            Host::Codex => "hooks.json",
        })
    }

    /// What the user types to run a skill.
    pub fn skill(self, name: &str) -> String {
        format!("{}{name}", if self == Host::Claude { '/' } else { '$' })
    }

    /// The variable in which the host tells its shell commands their session.
    pub fn session_variable(self) -> &'static str {
        match self {
            Host::Claude => "CLAUDE_CODE_SESSION_ID",
            Host::Codex => "CODEX_THREAD_ID",
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Host::Claude => "Claude Code",
            Host::Codex => "Codex",
        })
    }
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Host> {
        match Host::ALL.into_iter().find(|host| host.id().eq_ignore_ascii_case(text.trim())) {
            Some(host) => Ok(host),
            None => bail!("the host is claude or codex"),
        }
    }
}
