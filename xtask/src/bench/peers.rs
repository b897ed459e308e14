//! Other tools that do a part of Octet's job, fetched from npm.

use std::{path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};

use crate::build;

const PACKAGES: [&str; 1] = ["ccusage@20.0.24"];

/// A peer's native executable, so that Node.js's start is not counted against it.
pub fn native(name: &str) -> Result<PathBuf> {
    let folder = build::target_dir().join("peers");
    if !folder.join("package-lock.json").exists() {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.args([
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--silent",
            "--prefix",
        ]);
        let status = npm.arg(&folder).args(PACKAGES).status().context("cannot start npm")?;
        ensure!(status.success(), "npm could not fetch {PACKAGES:?}");
    }
    let (mut paths, file) = (vec![folder], format!("{name}{}", std::env::consts::EXE_SUFFIX));
    while let Some(path) = paths.pop() {
        if path.ends_with(&file)
            && path.metadata().is_ok_and(|it| it.is_file() && it.len() > 500_000)
        {
            #[cfg(unix)]
            fs_err::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            return Ok(path);
        }
        paths.extend(
            fs_err::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()),
        );
    }
    anyhow::bail!("npm has no native {name} for this platform")
}
