//! What a host's folder has of Octet, as its files tell.

use anyhow::{Result, bail};
use octet_host::Slash;

use crate::{
    binaries::{PULSE, QUEUE},
    entry,
    hosts::{self, StatusLine},
    manifest::{self, BINARIES, Selection},
    plan::Plan,
    skills::Spelling,
    target::{Scope, Target, leads_out},
};

impl Target {
    /// The binaries that this file registers once `plan` is applied.
    pub fn registered(&self, plan: &Plan) -> Vec<&'static str> {
        if self.link_out(&self.path).is_some() {
            return Vec::new();
        }
        let Ok(document) = self.document_after(plan) else {
            // The user may yet repair the file, so a mention has to count.
            let text = plan.text_after(&self.path).unwrap_or_default();
            return BINARIES.iter().copied().filter(|name| text.contains(name)).collect();
        };
        let mut names = entry::binaries(&document);
        let line = hosts::of(self.host).status_line(&document);
        names.extend(matches!(line, Some(StatusLine::Ours { .. })).then_some(PULSE));
        BINARIES.iter().copied().filter(|name| names.contains(name)).collect()
    }

    /// Fails if a link leads any of Octet's files here out of the project.
    pub fn ensure_inside(&self) -> Result<()> {
        let (host, names) = (hosts::of(self.host), self.registered(&Plan::default()));
        let mut paths = vec![self.path.clone()];
        for command in names.iter().flat_map(|name| Slash::owned_by(name)) {
            let files = host.skill(command, Spelling::new(self.host, None))?;
            paths.extend(files.into_iter().map(|(name, _)| name));
        }
        if names.contains(&QUEUE) {
            paths.extend(host.tool_files(self)?);
        }
        match paths.iter().find_map(|path| self.link_out(&self.folder().join(path))) {
            Some(link) => bail!(leads_out(&link)),
            None => Ok(()),
        }
    }

    pub fn is_portable(&self) -> bool {
        let entries = self.document().map(|it| entry::find(&it)).unwrap_or_default();
        entries
            .iter()
            .any(|entry| entry.command.managed.first().is_some_and(|it| it == entry.command.binary))
    }

    /// The command that installs here again, and changes nothing else.
    pub fn reinstall(&self) -> String {
        let names = self.registered(&Plan::default());
        let is_all = BINARIES.iter().all(|name| {
            names.contains(name)
                || manifest::hooks(self.host, &Selection::only(&[name]), None)
                    .is_ok_and(|it| it.is_empty())
        });
        format!(
            "octet install --host {}{}{}{}",
            self.host.id(),
            if self.scope == Scope::Project { " --scope project" } else { "" },
            if self.is_portable() { " --portable" } else { "" },
            if is_all { String::new() } else { format!(" --only {}", names.join(",")) },
        )
    }
}
