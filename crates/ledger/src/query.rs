//! Which calls a command is about, and the folders that have their logs.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use octet_common::{Home, files};
use octet_host::Host;
use octet_session::{Selector, renewals};

use crate::{filter::Filter, period::Period, root::Root};

/// By default it is all calls of each host's own account.
#[derive(Clone, Default)]
pub struct Query {
    pub selector: Selector,
    /// Hosts' folders to read in place of their own, with links resolved.
    pub folders: Vec<PathBuf>,
    pub period: Period,
    pub filter: Filter,
}

impl Query {
    pub(crate) fn roots(&self, home: &Home) -> Result<Vec<Root>> {
        if self.selector.transcript.is_some() {
            let session = self.selector.resolve()?;
            let path = files::canonical(session.path)?;
            let renewals = session.id.and_then(|id| renewals::log(home, session.host, &id));
            return Ok(vec![Root { renewals, ..Root::named(path, vec![session.host]) }]);
        }
        let hosts = self.selector.host.map_or(Host::ALL.to_vec(), |host| vec![host]);
        if self.folders.is_empty() {
            return own(home, &hosts);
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
        self.folders.iter().map(named).collect()
    }
}

fn own(home: &Home, hosts: &[Host]) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    for &host in hosts {
        let folders = [vec![host.folder()?], host.older_folders(), host.app_folders()];
        for spelled in folders.concat() {
            let (path, renewals) = (files::real(&spelled), renewals::folder(home, host));
            let root = Root { path, spelled, hosts: vec![host], is_own: true, renewals };
            if !roots.iter().any(|known| root.leads_to(known)) {
                roots.push(root);
            }
        }
    }
    Ok(roots)
}
