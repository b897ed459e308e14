//! `cargo install --git` of every program, for a test to install from.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use super::steps::{in_background, run_to_end};
use crate::build;

/// Installs from a repository that has the working tree as its one commit. Returns the programs' folder.
pub fn install() -> Result<PathBuf> {
    let folder = build::target_dir().join("from-git");
    let (repository, root, elsewhere) =
        (folder.join("repository"), folder.join("root"), tempfile::tempdir()?);
    if folder.exists() {
        fs_err::remove_dir_all(&folder)?;
    }
    fs_err::create_dir_all(&repository)?;
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(build::root())
            .env("GIT_DIR", repository.join(".git"))
            .env("GIT_WORK_TREE", build::root());
        git.args(["-c", "user.name=Octet", "-c", "user.email=", "-c", "commit.gpgsign=false"])
            .args(args);
        run_to_end("git", git)
    };
    git(&["init", "--quiet"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--quiet", "--no-verify", "--message", "The working tree"])?;

    let mut install = build::cargo();
    // Cargo takes the files of a git source for unchanged, so it would link an earlier build's libraries.
    install.current_dir(elsewhere.path()).env("CARGO_TARGET_DIR", folder.join("target"));
    install.args([
        "install",
        "--quiet",
        "--locked",
        "--debug",
        "--git",
        &url(&repository.join(".git")),
        "--root",
    ]);
    install.arg(&root).args(build::packages()?);
    run_to_end("cargo install --git", in_background(install))?;
    Ok(root.join("bin"))
}

fn url(path: &Path) -> String {
    format!("file:///{}", path.to_string_lossy().replace('\\', "/").trim_start_matches('/'))
}
