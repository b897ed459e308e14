//! The hosts' files that hooks go into. A project's reads and writes stay inside that project.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, bail, ensure};
use octet_common::files;
use octet_host::Host;
use serde::{Deserialize, Serialize};

use crate::{
    json::Document,
    plan::{self, Plan},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    User,
    Project,
}

impl FromStr for Scope {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Scope> {
        match text {
            "user" => Ok(Scope::User),
            "project" => Ok(Scope::Project),
            _ => bail!("the scope is user or project"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub host: Host,
    pub scope: Scope,
    pub path: PathBuf,
}

impl Target {
    pub fn new(host: Host, scope: Scope) -> Result<Target> {
        let folder = match scope {
            Scope::User => host.folder()?,
            Scope::Project => project_root()?.join(host.folder_name()),
        };
        Ok(Target { host, scope, path: folder.join(host.hooks_file()) })
    }

    pub fn folder(&self) -> PathBuf {
        self.path.parent().unwrap_or(&self.path).to_owned()
    }

    /// The user's and this project's, for each host.
    pub fn all_here() -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for host in Host::ALL {
            let user = Target::new(host, Scope::User)?;
            let project = Some(Target::new(host, Scope::Project)?).filter(|it| !it.is(&user));
            targets.push(user);
            targets.extend(project);
        }
        Ok(targets)
    }

    /// What the file holds once `plan` is applied.
    pub fn document_after(&self, plan: &Plan) -> Result<Document> {
        Document::parse(&plan.text_after(&self.path).unwrap_or_default())
    }

    pub fn document(&self) -> Result<Document> {
        Document::parse(&plan::read(&self.path)?.unwrap_or_default())
            .with_context(|| format!("{} cannot read {}", self.host, self.path.display()))
    }

    /// Whether both are one file, be it through a link.
    pub fn is(&self, other: &Target) -> bool {
        let stays_inside = |target: &Target| target.link_out(&target.path).is_none();
        self.path == other.path
            || (stays_inside(self)
                && stays_inside(other)
                && plan::is_same_file(&self.path, &other.path))
    }

    /// The link on the way to `path` that leads out of the project. A cloned repository chooses its
    /// own links, and must not choose which of the user's files is read or written.
    pub fn link_out(&self, path: &Path) -> Option<PathBuf> {
        let project = self.path.ancestors().nth(2).filter(|_| self.scope == Scope::Project)?;
        let links = path.ancestors().take_while(|it| *it != project).filter(|it| it.is_symlink());
        links.filter(|link| files::ensure_inside(project, link).is_err()).last().map(Path::to_owned)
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

pub fn leads_out(link: &Path) -> String {
    format!("{} is a link that leads out of the project's files", link.display())
}

/// The top of the Git working tree that the user is in, else the current folder.
fn project_root() -> Result<PathBuf> {
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    Ok(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned())
}
