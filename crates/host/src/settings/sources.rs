//! Whether settings that were read earlier still hold, told without reading them again.

use std::{fmt::Write, path::PathBuf};

use octet_common::{env, text::fingerprint};
use serde::{Deserialize, Serialize};

use crate::Host;

/// The files and variables that some settings came from, as they were then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    host: Host,
    files: Vec<PathBuf>,
    of_files: String,
    of_variables: String,
}

impl Sources {
    pub(crate) fn now(host: Host, files: Vec<PathBuf>) -> Sources {
        Sources { host, of_files: of_files(&files), of_variables: of_variables(host), files }
    }

    pub fn have_the_same_files(&self) -> bool {
        self.of_files == of_files(&self.files)
    }

    /// Only a process that the host has started can tell: any other has an environment of its own.
    pub fn have_the_same_variables(&self) -> bool {
        self.of_variables == of_variables(self.host)
    }
}

fn of_files(files: &[PathBuf]) -> String {
    let mut marks = Vec::new();
    for metadata in files.iter().map(|file| file.metadata().ok()) {
        let modified = metadata.as_ref().and_then(|metadata| metadata.modified().ok());
        let age = modified.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        marks.extend(age.unwrap_or_default().as_nanos().to_le_bytes());
        marks.extend(metadata.map_or(0, |metadata| metadata.len()).to_le_bytes());
    }
    fingerprint(&marks)
}

fn of_variables(host: Host) -> String {
    let mut text = String::new();
    for name in host.rules().variables() {
        if let Some(value) = env(name) {
            let _ = write!(text, "{name}={value}\0");
        }
    }
    fingerprint(text.as_bytes())
}
