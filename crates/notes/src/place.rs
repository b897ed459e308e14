//! Where work is going on, and how that place is known again after a move.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use octet_common::files;

use crate::git;

/// Enough for the notes of any moved project, and short enough for a command line on Windows.
const MAX_COMMITS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The main working tree, which all of a repository's worktrees share.
    pub project: PathBuf,
    /// What the file system knows the project's folder by, whatever it is called.
    pub folder_id: Option<String>,
    pub worktree: PathBuf,
    pub branch: Option<String>,
    pub commit: Option<String>,
}

impl Place {
    /// Outside a repository, or without git, a folder is a project of its own. So is a submodule.
    pub fn of(folder: &Path) -> Place {
        let line = |args: &[&str]| git(folder, args).filter(|line| !line.is_empty());
        let path =
            |option: &str| line(&["rev-parse", option]).map(|path| files::real(&folder.join(path)));

        let Some(worktree) = path("--show-toplevel") else {
            return Place::in_project(files::real(folder), files::real(folder));
        };
        let is_linked = |shared: &PathBuf| path("--git-dir").as_ref() != Some(shared);
        let project = match path("--git-common-dir").filter(is_linked) {
            Some(shared) if shared.ends_with(".git") => {
                shared.with_file_name("").components().collect()
            }
            Some(bare) => bare,
            None => worktree.clone(),
        };
        Place {
            branch: line(&["symbolic-ref", "--quiet", "--short", "HEAD"]),
            commit: line(&["rev-parse", "--quiet", "--verify", "HEAD"]),
            ..Place::in_project(project, worktree)
        }
    }

    fn in_project(project: PathBuf, worktree: PathBuf) -> Place {
        Place { folder_id: folder_id(&project), project, worktree, branch: None, commit: None }
    }

    /// Gives those of `places` that are this project under an earlier path its present one.
    ///
    /// A rename keeps the folder's id. A move to another disk does not, and there a project that is
    /// gone is known by a commit that this one has.
    pub fn claim_moved<'a>(&self, places: impl Iterator<Item = &'a mut Place>) {
        let elsewhere: Vec<_> = places.filter(|place| place.project != self.project).collect();
        let projects: BTreeSet<&Path> = elsewhere.iter().map(|place| &*place.project).collect();
        let gone: BTreeSet<&Path> = projects.into_iter().filter(|path| !path.exists()).collect();
        let lost = || elsewhere.iter().filter(|place| gone.contains(&*place.project));

        let known = self.known_commits(lost().filter_map(|place| place.commit.as_deref()));
        let moved: HashSet<PathBuf> = lost()
            .filter(|place| place.commit.as_ref().is_some_and(|commit| known.contains(commit)))
            .map(|place| place.project.clone())
            .collect();
        for place in elsewhere {
            let is_same_folder = place.folder_id.is_some() && place.folder_id == self.folder_id;
            if is_same_folder || moved.contains(&place.project) {
                if let Ok(inner) = place.worktree.strip_prefix(&place.project) {
                    place.worktree = self.project.components().chain(inner.components()).collect();
                }
                place.project.clone_from(&self.project);
            }
        }
    }

    fn known_commits<'a>(&self, commits: impl Iterator<Item = &'a str>) -> HashSet<String> {
        let commits: Vec<&str> = commits.take(MAX_COMMITS).collect();
        if commits.is_empty() || self.commit.is_none() {
            return HashSet::new();
        }
        let args = [&["rev-list", "--no-walk", "--ignore-missing"], &commits[..], &["--"]].concat();
        git(&self.worktree, &args).unwrap_or_default().lines().map(str::to_owned).collect()
    }
}

/// The time of its creation, since a deleted folder's inode number is used again.
fn folder_id(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let created = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos();
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    (created > 0).then(|| format!("{created:x}-{inode:x}"))
}
