//! The releases of Claude Code and Codex that Octet is tested against, and the mod's linter, fetched from npm.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use octet_common::process::on_path;
use octet_host::Host;
use serde_json::Value;

use crate::build;

/// Each with its version.
fn packages() -> [(&'static str, &'static str); 3] {
    [
        ("@anthropic-ai/claude-code", Host::Claude.tested_version()),
        ("@openai/codex", Host::Codex.tested_version()),
        ("oxlint", "1.99.0"),
    ]
}

/// The hosts' native executables, which need no Node.js.
pub struct Hosts {
    pub claude: PathBuf,
    pub codex: PathBuf,
    /// This one is a script for Node.js.
    pub linter: PathBuf,
}

/// Fetches the hosts unless they are here already. `None` if that would take npm and there is none.
pub fn fetch() -> Result<Option<Hosts>> {
    let folder = build::target_dir().join("hosts");
    if let Some(hosts) = installed(&folder) {
        return Ok(Some(hosts));
    }
    let Some(npm) = on_path("npm") else {
        return Ok(None);
    };
    let packages = packages().map(|(name, version)| format!("{name}@{version}"));
    eprintln!("Fetching {} into {}", packages.join(", "), folder.display());
    fs_err::create_dir_all(&folder)?;
    let status = Command::new(npm)
        .args(["install", "--save-exact", "--include=optional", "--ignore-scripts"])
        .args(["--no-audit", "--no-fund", "--prefix"])
        .arg(&folder)
        .args(packages)
        .status()
        .context("cannot start npm")?;
    ensure!(status.success(), "npm could not fetch the hosts ({status})");
    installed(&folder).map(Some).with_context(|| {
        format!("npm left no hosts for this platform; remove {} and try again", folder.display())
    })
}

fn installed(folder: &Path) -> Option<Hosts> {
    let modules = folder.join("node_modules");
    for (name, version) in packages() {
        let manifest = fs_err::read(modules.join(name).join("package.json")).ok()?;
        if serde_json::from_slice::<Value>(&manifest).ok()?["version"] != version {
            return None;
        }
    }
    // Each executable comes in a sibling package that is named after the platform.
    let claude = entries(&modules.join("@anthropic-ai"))
        .map(|package| package.join(format!("claude{EXE_SUFFIX}")))
        .find(|file| file.is_file())?;
    let codex = entries(&modules.join("@openai"))
        .flat_map(|package| entries(&package.join("vendor")))
        .map(|target| target.join("bin").join(format!("codex{EXE_SUFFIX}")))
        .find(|file| file.is_file())?;
    Some(Hosts { claude, codex, linter: modules.join("oxlint/bin/oxlint") })
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
