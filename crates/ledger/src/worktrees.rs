//! The repositories of the worktrees that a host's app has made and deleted again.
//!
//! Such a worktree's path has only the name of the main working tree, and its log may have the remote.
//! So the main working tree is looked for among the folders of the other logs.

use std::{collections::BTreeMap, path::Path};

use octet_host::repository::{AppWorktree, Remote};

use crate::calls::{Log, last_name};

/// A folder that sessions count for.
#[derive(Default)]
struct Folder<'a> {
    remote: Option<&'a Remote>,
    /// Their positions.
    logs: Vec<usize>,
}

/// By path.
type Folders<'a> = BTreeMap<String, Folder<'a>>;

/// `remotes` has one for each log.
pub fn find_repositories(logs: &mut [Log], remotes: &[Option<&Remote>]) {
    if !logs.iter().any(|log| AppWorktree::around(log.project_folder()).is_some()) {
        return;
    }
    let (mut worktrees, mut checkouts) = (Folders::new(), Folders::new());
    for (position, log) in logs.iter().enumerate() {
        let folder = match AppWorktree::around(log.project_folder()) {
            Some(worktree) => worktrees.entry(worktree.top.to_owned()),
            None => checkouts.entry(log.project_folder().to_owned()),
        };
        let folder = folder.or_default();
        folder.remote = folder.remote.or(remotes[position]);
        folder.logs.push(position);
    }
    // Logs that an earlier release has stored have no remote, and learn it from the others.
    let mut worktrees = Vec::from_iter(worktrees);
    worktrees.sort_by_key(|(_, folder)| folder.remote.is_none());

    let mut repositories: Vec<Repository> = Vec::new();
    for (top, Folder { remote, logs: positions }) in &worktrees {
        let name = last_name(top);
        let known = repositories.iter().position(|it| it.has(name, *remote));
        let index = known.unwrap_or_else(|| {
            // Without a main working tree, the first worktree stands for the others.
            let folder = main_checkout(&checkouts, name, *remote).unwrap_or(top);
            repositories.push(Repository { folder, name, remote: *remote });
            repositories.len() - 1
        });
        for position in positions {
            logs[*position].repository = Some(repositories[index].folder.to_owned());
        }
    }
}

struct Repository<'a> {
    folder: &'a str,
    name: &'a str,
    remote: Option<&'a Remote>,
}

impl Repository<'_> {
    fn has(&self, name: &str, remote: Option<&Remote>) -> bool {
        if remote.is_some() { remote == self.remote } else { name == self.name }
    }
}

/// One with this remote, and of those one with this name. Else the only one of that name that may have it.
fn main_checkout<'a>(
    checkouts: &'a Folders,
    name: &str,
    remote: Option<&Remote>,
) -> Option<&'a str> {
    let (mut named, mut renamed, mut possible) = (Vec::new(), Vec::new(), Vec::new());
    for (path, folder) in checkouts {
        let Some(top) = up_to(path, name) else {
            renamed.extend((remote.is_some() && remote == folder.remote).then_some(&**path));
            continue;
        };
        // Only Codex logs a remote.
        let own =
            folder.remote.map_or_else(|| Remote::all_of(Path::new(top)), |it| vec![it.clone()]);
        match remote {
            Some(remote) if own.contains(remote) => named.push(top),
            Some(_) if !own.is_empty() => {}
            _ => possible.push(top),
        }
    }
    let shortest = |paths: Vec<&'a str>| paths.into_iter().min_by_key(|path| path.len());
    let only = possible.first().filter(|first| possible.iter().all(|other| other == *first));
    shortest(named).or(shortest(renamed)).or(only.copied())
}

/// The start of a path, to its last folder with this name. A session may have started below the top.
fn up_to<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    let ends = path.match_indices(['/', '\\']).map(|(end, _)| end).chain([path.len()]);
    let mut starts = ends.map(|end| &path[..end]).filter(|start| last_name(start) == name);
    starts.next_back()
}
