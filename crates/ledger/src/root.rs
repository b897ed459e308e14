//! A folder that has logs, and where in it they are.

use std::path::PathBuf;

use octet_common::files;
use octet_host::Host;
use octet_transcript::{LogFolder, format};

use crate::calls::Account;

/// A host's folder of today or of an earlier release, the desktop app's folder of tasks, or a single log.
pub struct Root {
    pub path: PathBuf,
    /// The same without links resolved, as the hooks know it.
    pub spelled: PathBuf,
    pub hosts: Vec<Host>,
    /// It is the host's own folder, and was not named on the command line.
    pub is_own: bool,
    /// Octet's own log of the keep-warm requests of its sessions, or the folder of such logs.
    pub renewals: Option<PathBuf>,
}

impl Root {
    /// One that is not a host's own.
    pub fn named(path: PathBuf, hosts: Vec<Host>) -> Root {
        Root { spelled: path.clone(), path, hosts, is_own: false, renewals: None }
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// An older folder and the desktop app's tasks belong to the account of the host's own folder.
    pub fn account(&self, host: Host) -> Account {
        Account { host, folder: (!self.is_own).then(|| self.name()) }
    }

    /// Whether its folders of logs are another root's, as through a link.
    pub fn leads_to(&self, other: &Root) -> bool {
        let is_shared = |host: &Host, folder: &LogFolder| {
            let real = |root: &Root| files::real(&root.path.join(folder.name));
            other.hosts.contains(host) && real(self) == real(other)
        };
        let mut hosts = self.hosts.iter();
        hosts.all(|host| format(*host).folders().iter().all(|folder| is_shared(host, folder)))
    }

    /// The files and folders to search for logs.
    pub fn places(&self) -> Vec<(Host, PathBuf)> {
        let mut places = Vec::from_iter(self.renewals.clone().map(|it| (self.hosts[0], it)));
        if self.path.is_file() {
            places.push((self.hosts[0], self.path.clone()));
            places.push((self.hosts[0], self.path.with_extension("")));
            return places;
        }
        for &host in &self.hosts {
            let homes = host.folders_in_app(&self.path).unwrap_or(vec![self.path.clone()]);
            for folder in format(host).folders() {
                places.extend(homes.iter().map(|home| (host, home.join(folder.name))));
            }
        }
        places
    }
}
