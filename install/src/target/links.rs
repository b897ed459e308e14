//! Keeping the reads and writes for a project inside that project.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use octet_common::files;
use octet_host::Slash;

use super::{Scope, Target};
use crate::{
    plan::Plan,
    plugin,
    skills::{self, Spelling},
};

impl Target {
    /// The link on the way to `path` that leads out of the project. A cloned repository chooses its
    /// own links, and must not choose which of the user's files is read or written.
    pub fn link_out(&self, path: &Path) -> Option<PathBuf> {
        let project = self.path.ancestors().nth(2).filter(|_| self.scope == Scope::Project)?;
        let links = path.ancestors().take_while(|it| *it != project).filter(|it| it.is_symlink());
        links.filter(|link| files::ensure_inside(project, link).is_err()).last().map(Path::to_owned)
    }

    /// Fails if a link leads any of Octet's files here out of the project.
    pub fn ensure_inside(&self) -> Result<()> {
        let mut paths = vec![self.path.clone()];
        let names = self.registered(&Plan::default());
        let spelling = Spelling::new(self.host, None);
        for skill in names.iter().flat_map(|name| Slash::owned_by(name)) {
            paths.extend(
                skills::files(skill, self.host, spelling)?.into_iter().map(|(name, _)| name),
            );
        }
        if names.contains(&plugin::BINARY) {
            paths.extend(plugin::files(spelling)?.into_iter().map(|(name, _)| name));
            paths.push(self.config());
        }
        match paths.iter().find_map(|path| self.link_out(&self.folder().join(path))) {
            Some(link) => bail!(leads_out(&link)),
            None => Ok(()),
        }
    }

    /// A link that leads out of the project stops an install. An uninstall names it, and goes on.
    pub fn may_touch(&self, path: &Path, is_install: bool, plan: &mut Plan) -> Result<bool> {
        let Some(link) = self.link_out(path) else { return Ok(true) };
        let fault = leads_out(&link);
        ensure!(!is_install, "nothing was changed, because {fault}");
        plan.leave(format!(
            "{fault}, so it was not followed. Remove by hand what Octet has there."
        ));
        Ok(false)
    }
}

fn leads_out(link: &Path) -> String {
    format!("{} is a link that leads out of the project's files", link.display())
}
