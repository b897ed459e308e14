//! The files whose content is never read, not even for a hash.
//!
//! An attic is committed and its commands run unasked, and the hash of a short secret can be
//! guessed. So a file is private if git ignores it, if a host's settings keep the model from
//! reading it, or if its name says that it holds credentials.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use octet_common::files;
use octet_host::{Host, InForce};

const CREDENTIALS: &str = "
    .git .env .env.* *.env !.env.example !.env.sample !.env.template .envrc .netrc .npmrc .pypirc
    .pgpass .htpasswd .git-credentials id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx";

pub struct PrivateFiles {
    /// The top of the repository, else the project.
    top: PathBuf,
    /// Each holds for the folder that it was made for.
    denied: Vec<Gitignore>,
    /// Git's rules that are in no `.gitignore`, the strongest first.
    excluded: [Gitignore; 2],
    ignored: RefCell<HashMap<PathBuf, Gitignore>>,
}

impl PrivateFiles {
    pub fn load(project: &Path) -> PrivateFiles {
        let top = project.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.unwrap_or(project).to_owned();
        let mut denied = denied_by_hosts(&top, project);
        denied.push(patterns(project, CREDENTIALS.split_whitespace()));
        let excluded = [
            ignore_file(&top, &local_excludes(&top)),
            GitignoreBuilder::new(&top).build_global().0,
        ];
        PrivateFiles { top, denied, excluded, ignored: RefCell::default() }
    }

    /// `path` is absolute, and in the project.
    pub fn contains(&self, path: &Path) -> bool {
        let is_folder = path.is_dir();
        let is_denied = |rules: &Gitignore| {
            let inner = path.strip_prefix(rules.path());
            inner.is_ok_and(|inner| rules.matched_path_or_any_parents(inner, is_folder).is_ignore())
        };
        let mut steps = path.ancestors().take_while(|step| *step != self.top);
        self.denied.iter().any(is_denied)
            || steps.any(|step| self.is_ignored(step, is_folder || step != path))
    }

    /// The nearest `.gitignore` that speaks of a path decides.
    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let verdict = |rules: &Gitignore| {
            let found = rules.matched(path, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        };
        let mut known = self.ignored.borrow_mut();
        let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(&self.top));
        let nearest = folders.find_map(|folder| {
            let load = || ignore_file(folder, &folder.join(".gitignore"));
            verdict(known.entry(folder.to_owned()).or_insert_with(load))
        });
        nearest.or_else(|| self.excluded.iter().find_map(verdict)).unwrap_or(false)
    }
}

/// A linked worktree has its main one's.
fn local_excludes(top: &Path) -> PathBuf {
    let ask_git = || octet_notes::git(top, &["rev-parse", "--git-path", "info/exclude"]);
    let elsewhere = top.join(".git").is_file().then(ask_git).flatten();
    top.join(elsewhere.as_deref().unwrap_or(".git/info/exclude"))
}

fn denied_by_hosts(top: &Path, project: &Path) -> Vec<Gitignore> {
    // The session may have started in any of these, and its rules count from there.
    let here = files::canonical(".").unwrap_or_else(|_| project.to_owned());
    let above = here.ancestors().chain(project.ancestors()).filter(|it| it.starts_with(top));
    let starts: BTreeSet<_> = above.chain([here.as_path()]).collect();

    let general =
        Vec::from_iter(Host::ALL.map(|host| InForce::general(host, None)).into_iter().flatten());
    let in_starts = general.iter().flat_map(|it| starts.iter().map(|start| it.in_folder(start)));
    let rules: BTreeSet<_> = in_starts.flat_map(|settings| settings.unreadable()).collect();

    let home = std::env::home_dir().unwrap_or_default();
    let root = project.ancestors().last().unwrap_or(project);
    let mut denied = Vec::new();
    for rule in &rules {
        if let Some(rest) = rule.strip_prefix("~/") {
            denied.push(from_folder(&home, rest));
        } else if rule.starts_with('/') {
            denied.push(from_folder(root, rule.trim_start_matches('/')));
        }
        // One slash at the start means the project in a permission, and the root in the sandbox.
        let pattern = rule.trim_start_matches("./");
        denied.extend(starts.iter().map(|start| patterns(start, [pattern])));
    }
    denied
}

/// The folders before the first wildcard are resolved, as the project's own path is.
fn from_folder(folder: &Path, pattern: &str) -> Gitignore {
    let plain = &pattern[..pattern.find(['*', '?', '[']).unwrap_or(pattern.len())];
    let end = plain.trim_end_matches('/').rfind('/');
    let (folders, rest) = end.map_or(("", pattern), |end| (&pattern[..end], &pattern[end + 1..]));
    let folder = folder.join(folders);
    patterns(&files::real(&folder), [format!("/{rest}").as_str()])
}

/// They match in any case, since the file system may.
fn patterns<'a>(folder: &Path, lines: impl IntoIterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    let _ = builder.case_insensitive(true);
    build(builder, lines)
}

fn ignore_file(folder: &Path, path: &Path) -> Gitignore {
    build(GitignoreBuilder::new(folder), text(path).lines())
}

/// A line that is no pattern is passed over, as git does.
fn build<'a>(mut builder: GitignoreBuilder, lines: impl IntoIterator<Item = &'a str>) -> Gitignore {
    for line in lines {
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// Empty unless it is a file: opening a named pipe would wait for ever.
fn text(path: &Path) -> String {
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    crate::format::plain(&String::from_utf8_lossy(&bytes))
}
