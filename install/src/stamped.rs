//! Whole files that we lay down in a host's folder.
//!
//! Each ends in a comment with a fingerprint of the rest. A file without it is someone else's, and
//! one that no longer matches it has been edited; neither is ever replaced or removed. JSON has no
//! comments, so such a file is ours if another in its bundle is. The first has a stamp, and is laid first and removed last.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;
use octet_common::text::fingerprint;

use crate::{
    plan::{self, Change, Kind, Plan, Verb, is_read_only},
    target::Target,
};

/// It keeps the former name of this program, by which the files of earlier releases are known.
const MARK: &str = "Installed by octet-setup";

/// Files that are of use only together, such as a skill's.
pub struct Bundle<'a> {
    pub name: String,
    pub target: &'a Target,
    /// By their paths below the host's folder.
    pub files: Vec<(PathBuf, String)>,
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

impl Bundle<'_> {
    /// Plans for the files to be there or not, and says what that does.
    pub fn plan(&self, wanted: bool, plan: &mut Plan) -> Result<Option<Verb>> {
        let root = self.target.folder();
        let paths = Vec::from_iter(self.files.iter().map(|(name, _)| root.join(name)));
        for path in &paths {
            if !self.target.may_touch(path, wanted, plan)? {
                return Ok(None);
            }
        }
        let mut writes = Vec::new();
        for (path, (_, text)) in paths.iter().zip(&self.files) {
            let before = plan::read(path).unwrap_or(Some(String::new()));
            if let Some(text) = before.as_ref().filter(|text| !self.is_ours(path, text)) {
                plan.todo.extend(self.not_ours(path, text, wanted));
                return Ok(None);
            }
            let after = wanted.then(|| stamp(path, text));
            if before.as_ref().map(|text| text.replace("\r\n", "\n")) == after {
                continue;
            }
            if is_read_only(path) {
                let task = format!(" Remove {} by hand.", self.folder().display());
                let task = if wanted { "" } else { &task };
                plan.leave(format!("{} is read-only and was left alone.{task}", path.display()));
                return Ok(None);
            }
            writes.push(plan::Write { kind: Kind::Laid, path: path.clone(), before, after });
        }
        let verb = writes.last().map(|write| match write.before {
            _ if !wanted => Verb::Removed,
            None => Verb::Added,
            Some(_) => Verb::Updated,
        });
        paths.iter().for_each(|path| plan.clear_draft(path));
        if !wanted {
            writes.reverse();
        }
        plan.changes.extend(writes.into_iter().map(Change::Write));
        // Even if no file is left, since an uninstall may have been killed at just that point.
        if !wanted && self.folder().is_dir() {
            let folders = paths.iter().flat_map(|path| path.ancestors().skip(1));
            let folders =
                BTreeSet::from_iter(folders.filter(|it| it.starts_with(&root) && *it != root));
            plan.changes
                .extend(folders.into_iter().rev().map(|it| Change::RemoveIfEmpty(it.into())));
        }
        Ok(verb)
    }

    /// Its own folder, such as `skills/oct-nap`.
    fn folder(&self) -> PathBuf {
        self.target.folder().join(PathBuf::from_iter(self.files[0].0.iter().take(2)))
    }

    fn is_ours(&self, path: &Path, text: &str) -> bool {
        if path.extension().is_none_or(|ending| ending != "json") {
            return is_intact(path, text);
        }
        let mut paths = self.files.iter().map(|(name, _)| self.target.folder().join(name));
        let is_marked = |text: String| text.contains(MARK);
        paths.any(|path| plan::read(&path).ok().flatten().is_some_and(is_marked))
    }

    /// What to say of a file that is in the way, or that an uninstall leaves.
    fn not_ours(&self, path: &Path, text: &str, wanted: bool) -> Option<String> {
        let why = if text.contains(MARK) { "you have edited it" } else { "it is not Octet's" };
        let left = format!("{} was left alone: {why}.", path.display());
        match wanted {
            true => {
                Some(format!("{left} To get Octet's {}, remove it and install again.", self.name))
            }
            false => text.contains(MARK).then_some(left),
        }
    }
}
