//! Where work is going on.

use std::path::{Path, PathBuf};

use octet_common::Host;
use serde::{Deserialize, Serialize};

use crate::git;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The main working tree, which all of a repository's worktrees share.
    pub project: PathBuf,
    pub worktree: PathBuf,
    pub branch: Option<String>,
    pub commit: Option<String>,
}

impl Place {
    /// Outside a repository, or without git, a folder is a project of its own.
    pub fn of(folder: &Path) -> Place {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let line = |args: &[&str]| git(folder, args).filter(|line| !line.is_empty());
        let Some(worktree) = line(&["rev-parse", "--show-toplevel"]).map(|top| real(top.as_ref()))
        else {
            let folder = real(folder);
            return Place { project: folder.clone(), worktree: folder, branch: None, commit: None };
        };
        let shared = line(&["rev-parse", "--git-common-dir"]).map(|path| real(&folder.join(path)));
        let project = match shared {
            Some(shared) if shared.ends_with(".git") => shared.parent().map(Path::to_owned),
            bare => bare,
        };
        Place {
            project: project.unwrap_or(worktree.clone()),
            worktree,
            branch: line(&["symbolic-ref", "--quiet", "--short", "HEAD"]),
            commit: line(&["rev-parse", "--quiet", "--verify", "HEAD"]),
        }
    }
}

/// A host's long-term memory. Claude Code keeps a folder for each repository, and Codex one for all.
pub fn memory_folder(host: Host, project: &Path) -> anyhow::Result<PathBuf> {
    let slug = project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    Ok(match host {
        Host::Claude => host.folder()?.join("projects").join(slug).join("memory"),
        Host::Codex => host.folder()?.join("memories"),
    })
}
