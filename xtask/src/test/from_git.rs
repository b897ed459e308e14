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
    for old in [&repository, &root].into_iter().filter(|it| it.exists()) {
        fs_err::remove_dir_all(old)?;
    }
    fs_err::create_dir_all(&repository)?;
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(build::root())
            .env("GIT_DIR", repository.join(".git"))
            .env("GIT_WORK_TREE", build::root());
        // The same tree then gives the same commit, which cargo need not build again.
        git.envs(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z")),
        );
        git.args(["-c", "user.name=Octet", "-c", "user.email=", "-c", "commit.gpgsign=false"])
            .args(args);
        run_to_end("git", git)
    };
    git(&["init", "--quiet"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--quiet", "--no-verify", "--message", "The working tree"])?;

    let mut install = build::cargo();
    // It shares the dependencies of the workspace's debug build. It also replaces the programs in
    // `target/debug` until the next build, so no test of a crate may run meanwhile.
    install.current_dir(elsewhere.path());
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
