//! What only a host can tell: its version, and whatever else its integration asks it.

use std::collections::BTreeSet;

use octet_common::{process, text::clip};
use octet_host::Host;
use octet_session::find;

use crate::{
    binaries::QUEUE,
    findings::Report,
    hosts::{self, Visit},
    plan::Plan,
    probe::HostProgram,
    target::Target,
};

const SESSIONS_SAMPLED: usize = 5;

pub fn examine(host: Host, targets: &[&Target], report: &mut Report) {
    let (integration, name) = (hosts::of(host), host.id());
    let with_tools = targets.iter().find(|it| it.registered(&Plan::default()).contains(&QUEUE));
    if with_tools.is_some() {
        integration.examine_system(report);
    }
    let Some(path) = process::on_path(name) else {
        let unchecked = integration.only_it_can_tell();
        let text =
            format!("{name} is not on PATH, so its version and {unchecked} were not checked");
        return report.warn(
            "host",
            text,
            format!("Run doctor in a terminal where you start {host}"),
        );
    };
    let program = HostProgram { name, path, environment: integration.quiet_environment() };
    report.check("host", |report| {
        Ok(version(host, &program.ask(&["--version"], "", None)?.stdout, report))
    });
    let with_tools = with_tools.map(|target| (*target, target.reinstall()));
    integration.examine(&Visit { program, targets, with_tools }, report);
}

fn version(host: Host, said: &str, report: &mut Report) -> String {
    let numbers = |text: &str| {
        text.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>()
    };
    let found = said
        .split_whitespace()
        .find(|word| numbers(word).len() >= 3)
        .unwrap_or("of an unknown version");
    let tested = host.tested_version();
    if found != tested {
        let remedy = match numbers(found) < numbers(tested) {
            true => format!("Update {host}: an older one may lack what the hooks need"),
            false => {
                "Nothing, unless a hook misbehaves; then update Octet, or octet config set off true"
                    .into()
            }
        };
        report.warn(
            "host",
            format!("{host} is {found}, and Octet was tested with {tested}"),
            remedy,
        );
    }
    if numbers(found) > numbers(tested) {
        unknown_rows(host, report);
    }
    format!("{host} is {found}, which Octet was tested with")
}

/// A newer host may log in a way that Octet would count wrongly.
fn unknown_rows(host: Host, report: &mut Report) {
    let latest = find::all(Some(host)).unwrap_or_default().into_iter().take(SESSIONS_SAMPLED);
    let kinds = latest.filter_map(|session| session.open().ok()?.unknown_rows().ok()).flatten();
    let kinds = Vec::from_iter(BTreeSet::from_iter(kinds));
    if !kinds.is_empty() {
        let text = format!(
            "{host}'s latest logs have rows that Octet does not understand, so its figures may be too low: {}",
            clip(&kinds.join(", "), 200)
        );
        report.warn("logs", text, "Update Octet. Its ledger then counts these logs again");
    }
}
