//! The plan for one host's folder: its hooks, its skills and the compaction tools.

use std::path::Path;

use anyhow::{Context, Result};
use octet_host::Slash;

use crate::{
    binaries::{PULSE, QUEUE},
    entry,
    found::{Found, Rules},
    hosts::{self, Wanted, Wish},
    json::{Document, child},
    manifest::{self, BINARIES, Hook, Selection},
    merge::{Blanks, merge},
    plan::{self, Change, Entries, Kind, Outcome, Plan, Verb, is_read_only},
    record::Record,
    skills::Spelling,
    stamped::Bundle,
    target::{Scope, Target},
};

impl Target {
    /// Adds to `plan` and `record` what it takes to give `binaries` exactly what is `wanted` here.
    pub fn plan(
        &self,
        binaries: &[&str],
        wanted: &Wanted,
        record: &mut Record,
        plan: &mut Plan,
    ) -> Result<()> {
        let other = hosts::of(self.host).other_settings(self);
        let empty_config = record.files.get(&self.path).is_some_and(|found| found.empty_config)
            || other.metadata().is_ok_and(|it| it.len() == 0);
        if binaries.contains(&PULSE) && self.scope == Scope::User {
            let wish = if wanted.skills.is_some() { Wish::Update } else { Wish::Remove };
            self.plan_line_server(wish, Spelling::new(self.host, wanted.home), record, plan)?;
        }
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

    /// The status line, where the host gets that from a server.
    pub fn plan_line_server(
        &self,
        wish: Wish,
        spelling: Spelling,
        record: &mut Record,
        plan: &mut Plan,
    ) -> Result<()> {
        let mut saved = record.files.get(&self.path).and_then(|found| found.status_line.clone());
        hosts::of(self.host).plan_line_server(self, wish, spelling, &mut saved, plan)?;
        if let Some(found) = record.files.get_mut(&self.path) {
            found.status_line = saved;
        } else if saved.is_some() {
            let found = self.found(&self.document()?, &plan.text(&self.path)?);
            record.files.insert(self.path.clone(), Found { status_line: saved, ..found });
        }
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
        let (host, mut done) = (hosts::of(self.host), Vec::new());
        for skill in
            Slash::ALL.iter().filter(|it| binaries.contains(&it.row().owner) && it.suits(self.host))
        {
            let files = host.skill(*skill, wanted.unwrap_or(Spelling::new(self.host, None)))?;
            let bundle = Bundle { name: skill.on(self.host), target: self, files };
            done.extend(bundle.plan(wanted.is_some(), plan)?.map(|what| (what, bundle.name)));
        }
        if binaries.contains(&QUEUE) {
            done.extend(host.plan_tools(self, wanted, empty_config, plan)?);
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
            None => Found {
                rules: hosts::of(*host).recognise_rules(&document),
                ..self.found(&document, &before)
            },
        };
        let (old_text, as_found) = (document.to_text(), found.clone());
        let selection = match wanted.skills {
            Some(_) => Selection::adding(binaries, entry::binaries(&document)),
            None => Selection::removing(binaries, entry::binaries(&document)),
        };
        let selection = selection.with_server(hosts::of(*host).serves_hooks(self, plan));
        let hooks = manifest::hooks(*host, &selection, wanted.home)?;
        let mut outcome = merge(&mut document, &mut found.blanks, *host, &selection, &hooks)
            .with_context(refusal)?;
        hosts::of(*host)
            .merge_settings(&mut document, &mut found, binaries, wanted, &mut outcome)
            .with_context(refusal)?;
        plan.todo.extend(
            outcome.left.iter().map(|entry| format!("Remove from {shown} by hand {entry}.")),
        );

        let changed = document.to_text() != old_text;
        if is_on_record && before.is_none() && !changed {
            plan.changes.extend(found.missing.iter().skip(1).cloned().map(Change::RemoveIfEmpty));
        }
        if !changed || is_read_only(path) {
            if changed {
                plan.todo.push(by_hand(self, binaries, &hooks, wanted, &outcome.removed)?);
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
            rules: Rules::new(),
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

/// What to tell the owner of a file that we may not write.
fn by_hand(
    target: &Target,
    binaries: &[&str],
    hooks: &[Hook],
    wanted: &Wanted,
    unwanted: &[String],
) -> Result<String> {
    let mut text = format!("{} is read-only and was left alone.", target.path.display());
    if !unwanted.is_empty() {
        text += &format!(" Remove {} at its source.", unwanted.join(", "));
    }
    if !hooks.is_empty() {
        let mut snippet = Document::parse("")?;
        let (mut found, mut outcome) = (target.found(&snippet, &None), Default::default());
        hosts::of(target.host).merge_settings(
            &mut snippet,
            &mut found,
            binaries,
            wanted,
            &mut outcome,
        )?;
        for hook in hooks {
            let pointer = child(entry::HOOKS, &hook.event);
            let groups = snippet.items(&pointer).iter().cloned().chain([hook.group()]).collect();
            snippet.set(&pointer, &groups);
        }
        text += &format!(" Merge this into its source:\n{}", snippet.to_text().trim_end());
    }
    Ok(text)
}
