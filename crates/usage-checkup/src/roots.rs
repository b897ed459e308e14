//! The folders whose logs a command is about.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use octet_common::{Host, env, files};

use crate::{calls::Account, options::Options};

/// Claude's desktop app keeps a host's folder for each task of its local agent mode, so many folders deep.
const TASKS: &str = "local-agent-mode-sessions";
const TASK_DEPTH: usize = 3;

/// A host's folder, the desktop app's folder of tasks, or a single log.
pub struct Root {
    pub path: PathBuf,
    /// The same without links resolved, as the hooks know it.
    pub spelled: PathBuf,
    pub hosts: Vec<Host>,
    /// It is the host's own folder, and was not named on the command line.
    pub is_own: bool,
}

impl Root {
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The desktop app's tasks belong to the account of the host's own folder.
    pub fn account(&self, host: Host) -> Account {
        Account { host, folder: (!self.is_own).then(|| self.name()) }
    }

    /// The files and folders to search for logs.
    pub fn places(&self) -> Vec<(Host, PathBuf)> {
        if self.path.is_file() {
            return vec![
                (self.hosts[0], self.path.clone()),
                (self.hosts[0], self.path.with_extension("")),
            ];
        }
        let homes =
            if self.path.ends_with(TASKS) { tasks(&self.path) } else { vec![self.path.clone()] };
        let mut places = Vec::new();
        for host in &self.hosts {
            for (name, _) in host.traits().log_folders {
                places.extend(homes.iter().map(|home| (*host, home.join(name))));
            }
        }
        places
    }
}

fn tasks(folder: &Path) -> Vec<PathBuf> {
    let mut folders = vec![folder.to_owned()];
    for _ in 0..TASK_DEPTH {
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        folders = entries.map(|entry| entry.path()).collect();
    }
    folders.iter().map(|task| task.join(Host::Claude.traits().folder.1)).collect()
}

pub fn of(options: &Options) -> Result<Vec<Root>> {
    if options.selector.transcript.is_some() {
        let session = options.selector.resolve()?;
        let path = files::canonical(session.path)?;
        return Ok(vec![Root {
            spelled: path.clone(),
            path,
            hosts: vec![session.host],
            is_own: false,
        }]);
    }
    let hosts = options.selector.host.map_or(Host::ALL.to_vec(), |host| vec![host]);
    if options.roots.is_empty() {
        return own(&hosts);
    }
    let named = |path: &PathBuf| {
        let root =
            Root { path: path.clone(), spelled: path.clone(), hosts: hosts.clone(), is_own: false };
        let has_logs = root.places().iter().any(|(_, place)| place.is_dir());
        ensure!(
            has_logs,
            "{} is no host's folder: it has neither projects/ nor sessions/",
            root.name()
        );
        Ok(root)
    };
    options.roots.iter().map(named).collect()
}

fn own(hosts: &[Host]) -> Result<Vec<Root>> {
    let root = |host, path: PathBuf| Root {
        path: files::canonical(&path).unwrap_or(path.clone()),
        spelled: path,
        hosts: vec![host],
        is_own: true,
    };
    let mut roots =
        hosts.iter().map(|host| Ok(root(*host, host.folder()?))).collect::<Result<Vec<_>>>()?;
    // Whoever points the host at another folder means another account.
    if hosts.contains(&Host::Claude) && env(Host::Claude.traits().folder.0).is_none() {
        let apps = ["Library/Application Support", ".config", "AppData/Roaming"];
        let folders = apps
            .iter()
            .filter_map(|apps| Some(std::env::home_dir()?.join(apps).join("Claude").join(TASKS)));
        roots.extend(
            folders.filter(|folder| folder.is_dir()).map(|folder| root(Host::Claude, folder)),
        );
    }
    Ok(roots)
}
