//! Compares files with a commit. `git diff` would do it, and run the repository's filters.

use std::{collections::BTreeMap, path::Path};

use octet_notes::{git, git_bytes};

use super::{Evidence, hash};

/// So many paths fit on any system's command line.
const PATHS_PER_CALL: usize = 100;

impl Evidence<'_> {
    /// The files at or under `paths` that differ from `revision`, or `None` if git does not have it.
    pub(super) fn changed_since(&self, revision: &str, paths: &[String]) -> Option<Vec<String>> {
        // Where git fails or hangs, it does so once and not for every item.
        self.head()?;
        let then = self.blobs(revision, paths)?;
        let (folders, files): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| self.project.join(path).is_dir());

        let mut now = files;
        if !folders.is_empty() {
            now.extend(self.blobs("HEAD", &folders)?.into_keys());
        }
        let is_new = |file: &String| !then.contains_key(file.trim_start_matches("./"));
        let mut changed: Vec<_> = now.into_iter().filter(is_new).collect();

        let mut to_compare = Vec::new();
        for (file, blob) in &then {
            let path = self.project.join(file);
            if path.symlink_metadata().is_err() {
                changed.push(file.clone());
            } else if path.is_file() && !path.is_symlink() && self.may_read(file) {
                to_compare.push((file.as_str(), blob.as_str()));
            }
        }
        for some in to_compare.chunks(PATHS_PER_CALL) {
            let mut args = vec!["hash-object", "--no-filters", "--"];
            args.extend(some.iter().map(|(file, _)| file));
            for ((file, blob), present) in some.iter().zip(git(self.project, &args)?.lines()) {
                if *blob != present && !self.is_same_but_for_line_ends(file, blob)? {
                    changed.push((*file).to_owned());
                }
            }
        }
        Some(changed)
    }

    /// Git's id for the content of each file at or under `paths`.
    fn blobs(&self, revision: &str, paths: &[String]) -> Option<BTreeMap<String, String>> {
        let mut args = vec!["ls-tree", "-r", "-z", revision, "--"];
        args.extend(paths.iter().map(|path| if path.is_empty() { "." } else { path }));
        let listing = git(self.project, &args)?;
        Some(listing.split('\0').filter_map(file_and_blob).collect())
    }

    fn is_same_but_for_line_ends(&self, file: &str, blob: &str) -> Option<bool> {
        let stored = git_bytes(self.project, &["cat-file", "blob", blob])?;
        Some(self.hash(file) == Some(hash(stored)))
    }
}

/// From `MODE TYPE ID<tab>PATH`.
fn file_and_blob(line: &str) -> Option<(String, String)> {
    let (facts, file) = line.split_once('\t')?;
    let (_, blob) = facts.rsplit_once(' ')?;
    Path::new(file).is_relative().then(|| (file.to_owned(), blob.to_owned()))
}
