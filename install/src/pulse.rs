//! `octet pulse`: switches the status line and the cost line.

use anyhow::{Result, ensure};
use octet_cli as cli;
use octet_common::{
    Home,
    settings::{Settings, catalog},
};
use octet_host::Host;

use crate::{
    binaries::PULSE,
    config,
    hosts::{self, StatusLine, Wanted, Wish},
    plan::{self, Plan},
    record::Record,
    skills::Spelling,
    target::{Scope, Target},
};

pub const OFFER: &str =
    "Your own status line was left alone. To add Octet's to it: octet pulse append (or replace)";

pub fn run(home: &Home, wish: Option<Wish>, host: Host) -> Result<()> {
    let cost_line = host.cost_line();
    let target = Target::new(host, Scope::User)?;
    if let Some(wish) = wish {
        let is_on = wish != Wish::Remove;
        ensure!(!is_on || home.has(PULSE), "{PULSE} is not installed");
        if host.has_status_line() {
            let plan = plan::apply(home, || make_plan(home, &target, wish))?;
            plan.todo.iter().try_for_each(|line| cli::print_escaped(line))?;
            config::store(home, &catalog::STATUS_LINE.spec, is_on)?;
        }
        // `append` and `replace` are about the status line alone.
        if matches!(wish, Wish::AddIfNone | Wish::Remove) {
            config::store(home, &cost_line.spec, is_on)?;
        }
    }
    let is_on = Settings::load(home).get(cost_line);
    cli::print(&format!("The cost line is {} for {host}.", if is_on { "on" } else { "off" }))?;
    if !host.has_status_line() {
        return Ok(());
    }
    cli::print(match hosts::of(host).status_line(&target.document()?) {
        None | Some(StatusLine::None) => "The status line is off.",
        Some(StatusLine::Theirs) if wish == Some(Wish::Remove) => "The status line is your own.",
        Some(StatusLine::Theirs) => OFFER,
        Some(StatusLine::Ours { after: None, .. }) => {
            "The status line is Octet's. To undo: octet pulse disable"
        }
        Some(StatusLine::Ours { .. }) => {
            "The status line is yours, then Octet's. To undo: octet pulse disable"
        }
    })
}

fn make_plan(home: &Home, target: &Target, wish: Wish) -> Result<Plan> {
    let (mut record, mut plan) = (Record::load(home)?, Plan::default());
    let status_line = Some((wish, Spelling::new(target.host, Some(home)).command(PULSE)?));
    target.plan(&[], &Wanted { status_line, ..Wanted::default() }, &mut record, &mut plan)?;
    // The user's line is on record before it is replaced, and until it is back.
    match wish {
        Wish::Remove => record.store(home, &mut plan)?,
        _ => record.store_first(home, &mut plan)?,
    }
    Ok(plan)
}
