//! The folders whose logs a command is about.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use octet_common::{env, files};
use octet_host::Host;

use crate::{
    ledger::{Root, TASKS},
    options::Options,
};

pub fn of(options: &Options) -> Result<Vec<Root>> {
    if options.selector.transcript.is_some() {
        let session = options.selector.resolve()?;
        let path = files::canonical(session.path)?;
        return Ok(vec![Root::named(path, vec![session.host])]);
    }
    let hosts = options.selector.host.map_or(Host::ALL.to_vec(), |host| vec![host]);
    if options.roots.is_empty() {
        return own(&hosts);
    }
    let named = |path: &PathBuf| {
        let root = Root::named(path.clone(), hosts.clone());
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
    if hosts.contains(&Host::Claude) && env(Host::Claude.folder_variable()).is_none() {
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
