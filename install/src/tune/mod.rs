//! `octet tune`: applies what the replay advises, and takes it back.
//!
//! [`wanted`] turns the advice into keys of the hosts' files and of ours. [`apply`] and [`undo`] plan
//! the changes to those files, and keep the record that an undo needs.

mod apply;
mod undo;
mod wanted;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use octet_cli::{self as cli, Format};
use octet_common::{Home, settings::Settings};
use octet_host::Host;
use octet_ledger::{Detail, History, Query};
use octet_replay::{
    Own,
    tune::{Advice, Prospect, Tuning, Wish},
};
use octet_session::{Selector, tuning::Tunes};
use serde::Serialize;

pub use self::undo::{Extent, plan as plan_undo};
use crate::{
    plan::{self, Plan},
    record::Record,
};

pub struct Request {
    pub host: Option<Host>,
    pub yes: bool,
    pub dry_run: bool,
    pub undo: bool,
    pub wish: Wish,
    pub format: Format,
}

#[derive(Default, Serialize)]
struct Proposal {
    /// The advice and the changes.
    details: String,
    /// What has become of them.
    summary: String,
    /// There are changes, and they have not been made.
    can_apply: bool,
}

pub fn run(home: &Home, request: &Request) -> Result<()> {
    if request.undo {
        return take_back(home, &Vec::from_iter(request.host), request.dry_run);
    }
    let own = Own { home, settings: &Settings::load(home) };
    let selector = Selector { host: request.host, ..Selector::default() };
    let history = load_history(own, &Query { selector, ..Query::default() })?;
    let (mut advice, mut texts) = (BTreeMap::new(), Vec::new());
    for explained in Tuning::of(&history, own, &request.wish)?.by_host.into_values().flatten() {
        texts.push(explained.text.trim_end_matches('\n').to_owned());
        advice.insert(explained.advice.host, explained.advice);
    }
    let shown = apply::plan(home, &advice)?;
    let mut proposal = propose(&texts, &shown, request);
    let is_text = request.format != Format::Json;
    if is_text && !proposal.details.is_empty() {
        cli::print_escaped(&proposal.details)?;
    }
    let agrees = || request.yes || (is_text && cli::confirm("", false).is_ok());
    if proposal.can_apply && !request.dry_run && agrees() {
        let as_shown = || {
            let plan = apply::plan(home, &advice)?;
            ensure!(plan.done == shown.done, "the settings have just changed; try again");
            Ok(plan)
        };
        plan::apply(home, as_shown)?;
        proposal.summary = "Done. Sessions that start from now on have these settings.\nAfter a day's work, octet savings shows what they saved. To undo: octet tune --undo".into();
        proposal.can_apply = false;
    }
    match is_text {
        true if proposal.details.is_empty() => cli::print_escaped(&proposal.summary),
        true => cli::print_escaped(&format!("\n{}", proposal.summary)),
        false => cli::print_json(&proposal),
    }
}

fn propose(texts: &[String], plan: &Plan, request: &Request) -> Proposal {
    let (details, account) = (texts.join("\n"), plan.account().trim_end().to_owned());
    if texts.is_empty() {
        let summary = "No calls were found, so there is nothing to tune on yet.".into();
        return Proposal { summary, ..Proposal::default() };
    }
    if plan.changes.is_empty() {
        return Proposal { details, summary: account, can_apply: false };
    }
    let host = request.host.map(|host| format!(" --host {}", host.id())).unwrap_or_default();
    let flags = request.wish.as_flags() + &host;
    Proposal {
        details: format!("{details}\n\nThe changes:\n{account}"),
        summary: format!("Nothing was written. To apply this: octet tune --yes{flags}"),
        can_apply: true,
    }
}

/// What a tune would save, as `31% on Claude Code`. `None` if there is nothing to gain or to change.
pub fn prospect(home: &Home) -> Option<String> {
    let has_logs = |host: Host| {
        let folders = octet_transcript::format(host).folders();
        let mut homes = host.folder().into_iter().chain(host.older_folders());
        homes.any(|home| folders.iter().any(|folder| home.join(folder.name).is_dir()))
    };
    Host::ALL.into_iter().find(|host| has_logs(*host))?;
    let own = Own { home, settings: &Settings::load(home) };
    Prospect::saving(&Prospect::all(&load_history(own, &Query::default()).ok()?, own).ok()?)
}

fn take_back(home: &Home, hosts: &[Host], is_dry_run: bool) -> Result<()> {
    let make_plan = || {
        let mut plan = Plan::default();
        let had_tunes = Tunes::load(home)?.tunes.iter().any(|tune| is_among(hosts, tune.host));
        undo::plan(home, hosts, Extent::All, &mut Record::load(home)?, &mut plan)?;
        plan.idle = match had_tunes {
            false => "There is no tune to undo.",
            true if plan.todo.is_empty() => "The tuned settings were gone already.",
            true => "",
        };
        Ok(plan)
    };
    if is_dry_run {
        return cli::print_escaped(&make_plan()?.preview());
    }
    let plan = Plan { backups: Vec::new(), ..plan::apply(home, make_plan)? };
    cli::print_escaped(&plan.account())?;
    ensure!(plan.todo.is_empty(), "the tune is still in force where it says above");
    Ok(())
}

/// No hosts means all.
fn is_among(hosts: &[Host], host: Host) -> bool {
    hosts.is_empty() || hosts.contains(&host)
}

pub fn load_history(own: Own, query: &Query) -> Result<History> {
    let history = History::load(own.home, own.settings, query, Detail::Facts)?;
    cli::note(&own.settings.problems().join("\n"));
    Ok(history)
}
