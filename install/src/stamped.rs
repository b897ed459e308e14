//! Whole files that we lay down in a host's folder.
//!
//! Each ends in a comment with a fingerprint of the rest. A file without it is someone else's, and
//! one that no longer matches it has been edited; neither is ever replaced or removed. JSON has no
//! comments, so such a file is ours if its bundle's first file is.

use std::path::{Path, PathBuf};

use octet_common::text::fingerprint;

use crate::{
    plan::{self, Change, Plan},
    target::is_read_only,
};

const MARK: &str = "Installed by octet-setup";

/// Files that are of use only together, such as a skill's.
pub struct Bundle {
    pub name: String,
    /// The folder that the paths start from, which is not ours to remove.
    pub root: PathBuf,
    pub files: Vec<(PathBuf, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Done {
    Added,
    Updated,
    Removed,
}

fn stamp(path: &Path, text: &str) -> String {
    let mark = format!("{MARK} {}", fingerprint(text.as_bytes()));
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("md") => format!("{text}<!-- {mark} -->\n"),
        Some("ts" | "tsx") => format!("{text}// {mark}\n"),
        Some("json") => text.to_owned(),
        _ => format!("{text}# {mark}\n"),
    }
}

fn is_intact(path: &Path, text: &str) -> bool {
    // Git may have changed the line endings.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let end = text.trim_end().rfind('\n').map_or(0, |newline| newline + 1);
    stamp(path, &text[..end]).trim_end() == text.trim_end()
}

impl Bundle {
    /// Plans for the files to be there or not, and says what that does.
    pub fn plan(&self, wanted: bool, plan: &mut Plan) -> Option<Done> {
        let (mut changes, mut done) = (Vec::new(), None);
        for (name, text) in &self.files {
            let path = self.root.join(name);
            let before = plan::read(&path).unwrap_or(Some(String::new()));
            let is_ours = |text: &str| match path.extension().is_some_and(|ending| ending == "json")
            {
                true => self.root.join(&self.files[0].0).exists(),
                false => is_intact(&path, text),
            };
            if let Some(text) = before.as_ref().filter(|text| !is_ours(text)) {
                let why =
                    if text.contains(MARK) { "you have edited it" } else { "it is not Octet's" };
                let then = if wanted {
                    format!(" To get Octet's {}, remove it and install again.", self.name)
                } else {
                    String::new()
                };
                if wanted || text.contains(MARK) {
                    plan.todo.push(format!("{} was left alone: {why}.{then}", path.display()));
                }
                return None;
            }
            let after = wanted.then(|| stamp(&path, text));
            if before.as_ref().map(|text| text.replace("\r\n", "\n")) == after {
                continue;
            }
            if is_read_only(&path) {
                plan.todo.push(format!("{} is read-only and was left alone.", path.display()));
                return None;
            }
            done = Some(match (&before, wanted) {
                (_, false) => Done::Removed,
                (None, true) => Done::Added,
                (Some(_), true) => Done::Updated,
            });
            changes.push(Change::Lay { path, before, after });
            if !wanted {
                let folders = name.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
                changes.extend(folders.map(|folder| Change::RemoveIfEmpty(self.root.join(folder))));
            }
        }
        plan.changes.append(&mut changes);
        done
    }
}
