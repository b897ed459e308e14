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

/// What the user has asked of the two lines.
#[derive(Clone, Copy)]
pub struct Switch {
    pub status_line: Wish,
    /// `None` leaves it as it is.
    pub cost_line: Option<bool>,
}

/// Without a switch, it only shows how things stand.
pub fn run(home: &Home, switch: Option<Switch>, host: Host) -> Result<()> {
    let target = Target::new(host, Scope::User)?;
    if let Some(Switch { status_line: wish, cost_line }) = switch {
        let is_on = wish != Wish::Remove;
        ensure!(!is_on || home.has(PULSE), "{PULSE} is not installed");
        let plan = plan::apply(home, || make_plan(home, &target, wish))?;
        plan.todo.iter().try_for_each(|line| cli::print_escaped(line))?;
        if host.has_status_line() {
            config::store(home, &catalog::STATUS_LINE.spec, is_on)?;
        }
        if let Some(is_on) = cost_line {
            config::store(home, &host.cost_line().spec, is_on)?;
        }
    }
    let is_on = Settings::load(home).get(host.cost_line());
    cli::print(&format!("The cost line is {} for {host}.", if is_on { "on" } else { "off" }))?;
    match host.has_status_line() {
        true => cli::print(of_a_command(&target, switch.map(|it| it.status_line))?),
        false => cli::print(&of_a_server(&target)?),
    }
}

fn of_a_server(target: &Target) -> Result<String> {
    let (host, id) = (target.host, target.host.id());
    Ok(match hosts::of(host).has_line_server(target)? {
        true => format!(
            "New windows show Octet's status line, and then the items of {host}'s own. To undo: octet pulse restore --host {id}"
        ),
        false => format!(
            "New windows show {host}'s own status line. To add the cache's clock and the cost, through an experimental feature of {host}: octet pulse replace --host {id}"
        ),
    })
}

fn of_a_command(target: &Target, wish: Option<Wish>) -> Result<&'static str> {
    Ok(match hosts::of(target.host).status_line(&target.document()?) {
        None | Some(StatusLine::None) => "The status line is off.",
        Some(StatusLine::Theirs) if wish == Some(Wish::Remove) => "The status line is your own.",
        Some(StatusLine::Theirs) => OFFER,
        Some(StatusLine::Ours { after: None, .. }) => {
            "The status line is Octet's. To undo: octet pulse restore"
        }
        Some(StatusLine::Ours { .. }) => {
            "The status line is yours, then Octet's. To undo: octet pulse restore"
        }
    })
}

fn make_plan(home: &Home, target: &Target, wish: Wish) -> Result<Plan> {
    let (mut record, mut plan) = (Record::load(home)?, Plan::default());
    let spelling = Spelling::new(target.host, Some(home));
    if target.host.has_status_line() {
        let status_line = Some((wish, spelling.command(PULSE)?));
        target.plan(&[], &Wanted { status_line, ..Wanted::default() }, &mut record, &mut plan)?;
    } else {
        // Its hooks are what keeps an uninstall for another host from deleting the program.
        ensure!(
            !matches!(wish, Wish::Append | Wish::Replace)
                || target.registered(&plan).contains(&PULSE),
            "{PULSE} is not installed for all of {}'s sessions; run octet install --host {}",
            target.host,
            target.host.id()
        );
        target.plan_line_server(wish, spelling, &mut record, &mut plan)?;
    }
    // The user's line is on record before it is replaced, and until it is back.
    match wish {
        Wish::Remove => record.store(home, &mut plan)?,
        _ => record.store_first(home, &mut plan)?,
    }
    Ok(plan)
}
