//! A folder that has logs, and where in it they are.

use std::path::{Path, PathBuf};

use octet_host::Host;

use crate::calls::Account;

/// Claude's desktop app keeps a host's folder for each task of its local agent mode, so many folders deep.
pub const TASKS: &str = "local-agent-mode-sessions";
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
    /// One that is not a host's own.
    pub fn named(path: PathBuf, hosts: Vec<Host>) -> Root {
        Root { spelled: path.clone(), path, hosts, is_own: false }
    }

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
            for octet_transcript::LogFolder { name, .. } in
                octet_transcript::format(*host).folders()
            {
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
    folders.iter().map(|task| task.join(Host::Claude.folder_name())).collect()
}
