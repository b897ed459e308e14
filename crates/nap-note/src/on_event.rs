//! The hook: a skill's command, the line at the start of a session, and the inbox.

use anyhow::Result;
use octet_common::{
    Host,
    hook::{Call, EventName, MAX_CONTEXT, Reply},
    settings::catalog,
    text::{first_lines, printable_lines},
};
use octet_notes::Store;
use octet_session::journal::{self, Action};

use crate::{
    desk::Desk,
    dream, pending, save,
    wake::{self, Request},
};

pub fn run(call: &Call) -> Result<Reply> {
    let event = &call.event;
    call.tolerate(Store(call.home).collect());
    if event.name == EventName::SessionStart {
        let is_fresh = matches!(event.source.as_deref(), Some("startup" | "clear"));
        let line = if is_fresh && call.is_attended() { pending::line(call)? } else { None };
        return Ok(line.map_or(Reply::default(), |line| Reply::tell(&line)));
    }
    let desk = || Desk::in_hook(call);
    let text = match event.skill(call.host) {
        Some(("oct-wake", arguments)) => return wake(call, &mut desk()?, arguments),
        Some(("oct-nap" | "oct-sleep", _)) => before_a_nap(call, &desk()?),
        Some(("oct-dream", _)) => dream::run(&desk()?)?.text,
        Some(("oct-consult", _)) if call.host == Host::Claude => consultants(call),
        _ => return Ok(Reply::default()),
    };
    Ok(Reply::add_context(&fitted(&text, "nap-note dream")))
}

fn wake(call: &Call, desk: &mut Desk, arguments: &str) -> Result<Reply> {
    let page = match wake::run(desk, &Request::parse(arguments)) {
        Ok(page) => page,
        Err(error) => return Ok(shown_to_both(&format!("Nothing was loaded: {error:#}"))),
    };
    let note = &page.json["note"];
    let (Some(id), Some(title)) = (note["id"].as_str(), note["title"].as_str()) else {
        return Ok(shown_to_both(&page.text));
    };
    let text = fitted(&page.text, &format!("nap-note show {id}"));
    call.tolerate(journal::record(
        call,
        Action::Woke { note: id.into(), bytes: text.len() as u64 },
    ));
    Ok(Reply::add_context(&text).and_tell(&format!("Loaded note {id}: {title}")))
}

/// The model would otherwise spend its tokens on copying a list to the screen.
fn shown_to_both(text: &str) -> Reply {
    let text = fitted(text, "nap-note list --all");
    Reply::add_context(&format!("nap-note has shown the user this:\n{text}")).and_tell(&text)
}

/// Whole lines that a host will take, and where the rest is.
fn fitted(text: &str, command: &str) -> String {
    let text = printable_lines(text);
    match first_lines(&text, MAX_CONTEXT - 200) {
        all if all.len() == text.len() => text,
        start => format!("{start}\n[Cut here for length. `{command}` prints all of it.]"),
    }
}

fn before_a_nap(call: &Call, desk: &Desk) -> String {
    let mut lines = vec![format!("Today is {}.", call.now.local().date())];
    if call.host == Host::Claude {
        lines.push(format!(
            "The draft file is {}",
            save::draft(call.home, &call.event.session_id).display()
        ));
    }
    if let Some(earlier) = save::linked(desk) {
        let open = earlier.todos().filter(|todo| todo.open);
        let open: String = open.map(|todo| format!("\n- [ ] {}", todo.text)).collect();
        lines.extend(
            (!open.is_empty())
                .then(|| format!("Open to-dos of the earlier note {}:{open}", earlier.id)),
        );
    }
    lines.join("\n")
}

fn consultants(call: &Call) -> String {
    let fallback = call.settings.get(&catalog::CONSULT_FALLBACK).unwrap_or("none".into());
    format!(
        "Consult model: {}. Fallback model: {fallback}.",
        call.settings.get(&catalog::CONSULT_MODEL)
    )
}
