//! Attic, which attic-store replaces, knows two hosts by name.

use std::path::PathBuf;

use anyhow::Result;
use octet_common::env;
use octet_host::Host;

/// Where Attic keeps its state, in the order in which it looks.
pub fn attics_folders() -> Result<Vec<PathBuf>> {
    let mut folders = Vec::from_iter(env("ATTIC_STATE_DIR").map(PathBuf::from));
    for host in Host::ALL {
        let plugins =
            fs_err::read_dir(host.folder()?.join("plugins/data")).into_iter().flatten().flatten();
        let attics =
            plugins.filter(|entry| entry.file_name().to_string_lossy().starts_with("attic-"));
        folders.extend(attics.map(|entry| entry.path()));
    }
    folders.push(Host::Codex.folder()?.join("attic"));
    folders.extend(std::env::home_dir().map(|user| user.join(".attic-state")));
    folders.push(Host::Claude.folder()?.join("attic"));
    Ok(folders)
}
