//! The hosts' files that hooks go into, and the plan for one of them.

mod links;

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, bail};
use octet_host::{Host, Slash};
use serde::{Deserialize, Serialize};

use crate::{
    codex_config, entry,
    json::{Document, child},
    manifest::{BINARIES, Hook},
    merge::{Blanks, merge},
    permissions,
    plan::{self, Change, Entries, Kind, Outcome, Plan, Verb, is_read_only},
    plugin,
    record::{Found, Record},
    skills::{self, Spelling},
    stamped::Bundle,
    status_line::{self, Wish},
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

/// All that some binaries are to have on one host. To uninstall is to want nothing.
#[derive(Default)]
pub struct Wanted<'a> {
    pub hooks: Vec<Hook>,
    pub rules: Vec<(&'static str, String)>,
    pub skills: Option<Spelling<'a>>,
    /// With the command for it.
    pub status_line: Option<(Wish, String)>,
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
            Scope::Project => project_root()?.join(format!(".{}", host.id())),
        };
        Ok(Target { host, scope, path: folder.join(host.hooks_file()) })
    }

    pub fn folder(&self) -> PathBuf {
        self.path.parent().unwrap_or(&self.path).to_owned()
    }

    /// Where Codex has its other settings.
    pub fn config(&self) -> PathBuf {
        self.path.with_file_name("config.toml")
    }

    /// Whether both are one file, be it through a link.
    pub fn is(&self, other: &Target) -> bool {
        let stays_inside = |target: &Target| target.link_out(&target.path).is_none();
        self.path == other.path
            || (stays_inside(self)
                && stays_inside(other)
                && plan::is_same_file(&self.path, &other.path))
    }

    /// The binaries that this file registers once `plan` is applied.
    pub fn registered(&self, plan: &Plan) -> Vec<&'static str> {
        if self.link_out(&self.path).is_some() {
            return Vec::new();
        }
        let text = plan.text_after(&self.path).unwrap_or_default();
        let Ok(document) = Document::parse(&text) else {
            // The user may yet repair the file, so a mention has to count.
            return BINARIES.iter().copied().filter(|name| text.contains(name)).collect();
        };
        let entries = entry::find(&document);
        let has = |name: &&str| entries.iter().any(|entry| entry.command.binary == *name);
        let has_line = matches!(status_line::find(&document), status_line::Found::Ours { .. });
        BINARIES
            .iter()
            .copied()
            .filter(|name| has(name) || (has_line && *name == status_line::BINARY))
            .collect()
    }

    /// Adds to `plan` and `record` what it takes to give `binaries` exactly what is `wanted` here.
    pub fn plan(
        &self,
        binaries: &[&str],
        wanted: &Wanted,
        record: &mut Record,
        plan: &mut Plan,
    ) -> Result<()> {
        let empty_config = record.files.get(&self.path).is_some_and(|found| found.empty_config)
            || (self.host == Host::Codex && self.config().metadata().is_ok_and(|it| it.len() == 0));
        // Skills first: uninstalling the hooks may remove the host's folder, if that is empty by then.
        let skills = self.plan_files(binaries, wanted.skills, empty_config, plan)?;
        let skills_folder = self.folder().join("skills");
        let is_removal = wanted.skills.is_none() && !binaries.is_empty();
        if is_removal
            && record.files.contains_key(&self.path)
            && self.link_out(&skills_folder).is_none()
        {
            plan.changes.push(Change::RemoveIfEmpty(skills_folder));
        }
        if self.may_touch(&self.path, wanted.skills.is_some(), plan)? {
            self.plan_settings(binaries, wanted, record, plan)?;
        } else {
            record.files.remove(&self.path);
        }
        if let Some(found) = record.files.get_mut(&self.path) {
            found.empty_config = empty_config;
        }
        plan.done.extend(skills.map(Outcome::Entries));
        Ok(())
    }

    /// The skills and the compaction tools. Returns what that does to the skills.
    pub fn plan_files(
        &self,
        binaries: &[&str],
        wanted: Option<Spelling>,
        empty_config: bool,
        plan: &mut Plan,
    ) -> Result<Option<Entries>> {
        let mut done = Vec::new();
        for skill in
            Slash::ALL.iter().filter(|it| binaries.contains(&it.row().owner) && it.suits(self.host))
        {
            let files =
                skills::files(*skill, self.host, wanted.unwrap_or(Spelling::new(self.host, None)))?;
            let bundle = Bundle { name: skill.on(self.host), target: self, files };
            done.extend(bundle.plan(wanted.is_some(), plan)?.map(|what| (what, bundle.name)));
        }
        if self.host.has_mods() && binaries.contains(&plugin::BINARY) {
            let name = "the plugin octet, with the mod and the compaction tools";
            done.extend(plugin::plan(self, wanted, plan)?.map(|what| (what, name.to_owned())));
        }
        if self.host == Host::Codex
            && binaries.contains(&plugin::BINARY)
            && self.may_touch(&self.config(), wanted.is_some(), plan)?
        {
            codex_config::plan(&self.config(), wanted, empty_config, plan)?;
        }
        let by_verb = [Verb::Added, Verb::Updated, Verb::Removed].map(|verb| {
            let names: Vec<_> =
                done.iter().filter(|(what, _)| *what == verb).map(|(_, name)| &**name).collect();
            (!names.is_empty()).then(|| (verb, names.join(", ")))
        });
        let changes = by_verb.into_iter().flatten().collect();
        let entries = Entries { host: self.host, path: self.folder().join("skills"), changes };
        Ok((!done.is_empty()).then_some(entries))
    }

    fn plan_settings(
        &self,
        binaries: &[&str],
        wanted: &Wanted,
        record: &mut Record,
        plan: &mut Plan,
    ) -> Result<()> {
        let Target { host, path, .. } = self;
        let shown = path.display();
        let refusal = || plan::needs_fixing(path);
        plan.clear_draft(path);
        let before = plan.text(path)?;
        let mut document =
            Document::parse(before.as_deref().unwrap_or_default()).with_context(refusal)?;
        let had_hooks = !entry::find(&document).is_empty();
        let is_on_record = record.files.contains_key(path);
        let mut found = match record.files.remove(path) {
            Some(found) if had_hooks => found,
            // A run was killed before it had made the file, or once it had removed it.
            Some(found) if before.is_none() && !found.missing.is_empty() => {
                Found { missing: found.missing, ..self.found(&document, &before) }
            }
            // The user has taken the hooks out by hand, and perhaps not the rules.
            Some(Found { rules, status_line, .. }) => {
                Found { rules, status_line, ..self.found(&document, &before) }
            }
            // Before a first install, a rule that looks like ours is the user's.
            None if !had_hooks => self.found(&document, &before),
            None => {
                Found { rules: permissions::recognise(&document), ..self.found(&document, &before) }
            }
        };
        let (old_text, as_found) = (document.to_text(), found.clone());
        let Found { blanks, rules, status_line: saved, .. } = &mut found;
        let mut outcome =
            merge(&mut document, blanks, *host, binaries, &wanted.hooks).with_context(refusal)?;
        permissions::merge(&mut document, blanks, rules, binaries, &wanted.rules, &mut outcome)
            .with_context(refusal)?;
        let leaves = host.has_status_line() && binaries.contains(&status_line::BINARY);
        if let Some((wish, command)) =
            wanted.status_line.clone().or(leaves.then_some((Wish::Remove, String::new())))
        {
            status_line::merge(&mut document, saved, wish, &command, &mut outcome)
                .with_context(refusal)?;
        }
        plan.todo.extend(
            outcome.left.iter().map(|entry| format!("Remove from {shown} by hand {entry}.")),
        );

        let changed = document.to_text() != old_text;
        if is_on_record && before.is_none() && !changed {
            plan.changes.extend(found.missing.iter().skip(1).cloned().map(Change::RemoveIfEmpty));
        }
        if !changed || is_read_only(path) {
            if changed {
                plan.todo.push(by_hand(path, wanted, &outcome.removed)?);
            }
            if had_hooks || as_found.status_line.is_some() {
                record.files.insert(path.clone(), as_found);
            }
            return Ok(());
        }
        let after = match &found.empty_file {
            _ if !document.is_empty("") => Some(document.to_text()),
            _ if found.missing.contains(path) => None,
            text => Some(text.clone().unwrap_or(document.to_text())),
        };
        let folders = if after.is_none() { &found.missing[1..] } else { &[] };
        plan.write(Kind::Settings, path, before, after);
        plan.changes.extend(folders.iter().cloned().map(Change::RemoveIfEmpty));
        let mut changes = Vec::new();
        for (verb, names) in [
            (Verb::Added, outcome.added),
            (Verb::Updated, outcome.updated),
            (Verb::Removed, outcome.removed),
        ] {
            changes.extend(by_binary(&names).into_iter().map(|name| (verb, name)));
        }
        plan.done.push(Outcome::Entries(Entries { host: *host, path: path.clone(), changes }));
        if !entry::find(&document).is_empty() || found.status_line.is_some() {
            record.files.insert(path.clone(), found);
        }
        Ok(())
    }

    fn found(&self, document: &Document, text: &Option<String>) -> Found {
        let is_missing = |path: &&Path| !path.exists() || (*path == self.path && text.is_none());
        let missing = self.path.ancestors().take_while(is_missing);
        Found {
            host: self.host,
            scope: self.scope,
            missing: missing.map(Path::to_owned).collect(),
            empty_file: text.clone().filter(|_| document.is_empty("")),
            blanks: Blanks::new(),
            rules: permissions::Added::new(),
            status_line: None,
            empty_config: false,
        }
    }
}

/// One binary's hooks as one item: `pulse-line on Stop, SubagentStop`.
fn by_binary(names: &[String]) -> Vec<String> {
    let binary =
        |name: &str| BINARIES.iter().copied().find(|it| name.starts_with(&format!("{it} on ")));
    let runs = names.chunk_by(|a, b| binary(a).is_some() && binary(a) == binary(b));
    let join = |run: &[String]| {
        let events = run[1..].iter().filter_map(|name| Some(name.split_once(" on ")?.1));
        Vec::from_iter([&*run[0]].into_iter().chain(events)).join(", ")
    };
    runs.map(join).collect()
}

/// The top of the Git working tree that the user is in, else the current folder.
fn project_root() -> Result<PathBuf> {
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    Ok(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned())
}

/// What to tell the owner of a file that we may not write.
fn by_hand(path: &Path, wanted: &Wanted, unwanted: &[String]) -> Result<String> {
    let mut text = format!("{} is read-only and was left alone.", path.display());
    if !unwanted.is_empty() {
        text += &format!(" Remove {} at its source.", unwanted.join(", "));
    }
    if !wanted.hooks.is_empty() {
        let mut snippet = Document::parse("")?;
        if !wanted.rules.is_empty() {
            snippet
                .set("/permissions/allow", &wanted.rules.iter().map(|(_, rule)| &**rule).collect());
        }
        if let Some((Wish::AddIfNone, command)) = &wanted.status_line {
            status_line::merge(
                &mut snippet,
                &mut None,
                Wish::AddIfNone,
                command,
                &mut Default::default(),
            )?;
        }
        for hook in &wanted.hooks {
            let pointer = child(entry::HOOKS, &hook.event);
            let groups = snippet.items(&pointer).iter().cloned().chain([hook.group()]).collect();
            snippet.set(&pointer, &groups);
        }
        text += &format!(" Merge this into its source:\n{}", snippet.to_text().trim_end());
    }
    Ok(text)
}
