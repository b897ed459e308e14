//! The hook: a skill's command, the line at the start of a session, and the inbox.

use anyhow::{Context, Result};
use octet_common::{
    settings::catalog,
    text::{first_lines, printable_lines},
};
use octet_host::hook::{EventName, MAX_CONTEXT, Reply};
use octet_host::{Host, Slash};
use octet_notes::{NoteId, Store, handoff};
use octet_session::{LogFile, hook::Invocation, journal::Action, state};

use crate::{
    dream, help, landing,
    notebook::Notebook,
    pending, save,
    wake::{self, Request},
};

pub fn run(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    if event.name == EventName::Stop {
        return Ok(confirm(&Store(hook.home).collect()?));
    }
    if event.name == EventName::StopFailure {
        let applies = event.is_about_a_limit() && !event.is_subagent();
        return Ok(if applies {
            telling(landing::after_a_failure(hook)?)
        } else {
            Reply::default()
        });
    }
    hook.tolerate(Store(hook.home).collect());
    if event.name == EventName::SessionStart {
        state::expire_unmasked(hook.home, hook.now);
        let is_fresh = matches!(event.source.as_deref(), Some("startup" | "clear"));
        if !is_fresh || !hook.is_attended() {
            return Ok(Reply::default());
        }
        hook.tolerate(landing::rescue_others(hook));
        let lines = help::welcome(hook).into_iter().chain(pending::line(hook)?);
        return Ok(lines.fold(Reply::default(), |reply, line| reply.and_tell(&line)));
    }
    let notebook = || Notebook::in_hook(hook);
    let text = match event.slash(hook.host) {
        Some((Slash::Help, _)) => return Ok(hook.show(&help::text(hook))),
        Some((Slash::Handoff, _)) => {
            return Ok(hook.show(
                &hand_off(hook).unwrap_or_else(|error| format!("Nothing was saved: {error:#}")),
            ));
        }
        Some((Slash::Wake, arguments)) => return wake(hook, &mut notebook()?, arguments),
        Some((Slash::Nap | Slash::Sleep, _)) => before_a_nap(hook, &notebook()?),
        Some((Slash::Dream, _)) => dream::run(&notebook()?)?.text,
        Some((Slash::Consult, _)) if hook.host.can_choose_subagent_model() => consultants(hook),
        _ if event.name == EventName::UserPromptSubmit && !event.is_subagent() => {
            return Ok(telling(landing::before_a_prompt(hook)?));
        }
        _ => return Ok(Reply::default()),
    };
    Ok(Reply::add_context(&fitted(&text, "nap-note dream")))
}

fn telling(message: Option<String>) -> Reply {
    message.map_or(Reply::default(), |message| Reply::tell(&message))
}

/// `save` in a sandbox has told the user to expect this line.
fn confirm(stored: &[NoteId]) -> Reply {
    let lines: Vec<_> = stored.iter().map(|id| format!("Note {id} is now stored.")).collect();
    if lines.is_empty() { Reply::default() } else { Reply::tell(&lines.join("\n")) }
}

fn hand_off(hook: &Invocation) -> Result<String> {
    let path = hook.event.transcript_path.clone().filter(|path| path.exists());
    let session = LogFile::at(path.context("this session has no conversation yet")?, hook.host)?;
    let session = LogFile { id: Some(hook.event.session_id.clone()), ..session };
    let (store, folder) = (Store(hook.home), hook.event.cwd.as_deref());
    let mut note =
        handoff::extract(store, store.new_id(), &session, folder, &session.story()?, None)?;
    note.window = hook.host.window();
    store.save(&mut note)?;

    let (id, wake) = (&note.id, |host: Host| Slash::Wake.on(host));
    let mut lines = vec![
        format!("Saved handoff {id}: {}", note.path.display()),
        format!("  To go on here: /clear, then {} {id}", wake(hook.host)),
    ];
    for other in hook.host.others() {
        lines.push(format!(
            "  To go on in {other}: start it in this folder, and send {} {id}",
            wake(other)
        ));
    }
    Ok(lines.join("\n"))
}

fn wake(hook: &Invocation, notebook: &mut Notebook, arguments: &str) -> Result<Reply> {
    let page = match wake::run(notebook, &Request::parse(arguments)) {
        Ok(page) if arguments.starts_with("--list") => {
            return Ok(hook.show(&format!(
                "{}\nTo load one: {} ID",
                page.text.trim_end(),
                Slash::Wake.on(hook.host)
            )));
        }
        Err(error) if arguments.starts_with("--list") => {
            return Ok(hook.show(&format!("{error:#}")));
        }
        Ok(page) => page,
        Err(error) => return Ok(shown_to_both(&format!("Nothing was loaded: {error:#}"))),
    };
    let note = &page.json["note"];
    let (Some(id), Some(title)) = (note["id"].as_str(), note["title"].as_str()) else {
        return Ok(shown_to_both(&page.text));
    };
    let text = fitted(&page.text, &format!("nap-note show {id}"));
    hook.tolerate(hook.record(Action::Woke { note: id.into(), bytes: text.len() as u64 }));
    let has_prompt = note["kind"] == "handoff" && page.text.contains("\n## Task\n");
    let remark = if has_prompt {
        "\nIt has the prompt that was stopped, so you need not send that again."
    } else {
        ""
    };
    Ok(Reply::add_context(&text).and_tell(&format!("Loaded note {id}: {title}{remark}")))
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

fn before_a_nap(hook: &Invocation, notebook: &Notebook) -> String {
    let mut lines = vec![format!("Today is {}.", hook.now.local().date())];
    if hook.host.model_writes_files_outside() {
        lines.push(match hook.home.draft(&hook.event.session_id) {
            Ok(draft) => format!("The draft file is {}", draft.display()),
            Err(error) => format!("Save nothing, and tell the user: {error:#}"),
        });
    }
    if let Some(earlier) = save::linked(notebook) {
        let open = earlier.todos().filter(|todo| todo.open);
        let open: String = open.map(|todo| format!("\n- [ ] {}", todo.text)).collect();
        lines.extend(
            (!open.is_empty())
                .then(|| format!("Open to-dos of the earlier note {}:{open}", earlier.id)),
        );
    }
    lines.join("\n")
}

fn consultants(hook: &Invocation) -> String {
    let fallback = hook.settings.get(&catalog::CONSULT_FALLBACK).unwrap_or("none".into());
    format!(
        "Consult model: {}. Fallback model: {fallback}.",
        hook.settings.get(&catalog::CONSULT_MODEL)
    )
}
