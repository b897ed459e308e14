//! The hook: a skill's command, the line at the start of a session, the carry-over, and the inbox.

use anyhow::Result;
use octet_cli::Output;
use octet_common::settings::catalog;
use octet_host::{
    Slash,
    hook::{EventName, Reply, fit_to_reply},
};
use octet_notes::{NoteId, Store};
use octet_session::{hook::Invocation, journal::Action, state};

use crate::{
    carry, dream, help,
    landing::{self, hand_off},
    listing::Summary,
    notebook::Notebook,
    pending, save, search,
    wake::{self, Request, Woken},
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
    if event.name == EventName::PostModelRequest {
        if event.is_a_failed_request() && !event.is_subagent() && hook.log()?.is_some() {
            hook.detach(landing::COMMAND)?;
        }
        return Ok(Reply::default());
    }
    hook.tolerate(Store(hook.home).collect());
    if event.name == EventName::SessionStart {
        state::expire_unmasked(hook.home, hook.now);
        let is_fresh = matches!(event.source.as_deref(), Some("startup" | "clear"));
        if !is_fresh {
            return carry::at_a_start(hook);
        }
        if !hook.is_attended() {
            return Ok(Reply::default());
        }
        let lines = help::welcome(hook).into_iter().chain(pending::line(hook)?);
        return Ok(lines.fold(Reply::default(), |reply, line| reply.and_tell(&line)));
    }
    let notebook = || Notebook::in_hook(hook);
    let text = match event.slash(hook.host) {
        Some((Slash::Help, _)) => return Ok(hook.show(&help::text(hook))),
        Some((Slash::Handoff, landing::AT_THE_LIMIT)) => {
            return Ok(Reply::stop_prompt(&match landing::tell(hook) {
                Ok(advice) => advice.unwrap_or("The usage limit is over.".into()),
                Err(error) => format!("Nothing was saved: {error:#}"),
            }));
        }
        Some((Slash::Handoff, _)) => {
            return Ok(hook.show(
                &hand_off(hook).unwrap_or_else(|error| format!("Nothing was saved: {error:#}")),
            ));
        }
        Some((Slash::Search, arguments)) => {
            return Ok(hook.show(&match search::as_typed(hook, arguments) {
                Ok(found) => found.text(),
                Err(error) => format!("Nothing was searched: {error:#}"),
            }));
        }
        Some((Slash::Wake, arguments)) => return wake(hook, &mut notebook()?, arguments),
        Some((Slash::Nap | Slash::Sleep, _)) => before_a_nap(hook, &notebook()?),
        Some((Slash::Dream, _)) => dream::run(&notebook()?)?.text(),
        Some((Slash::Consult, _)) if hook.host.can_choose_subagent_model() => consultants(hook),
        _ if event.name == EventName::UserPromptSubmit && !event.is_subagent() => {
            return Ok(telling(landing::tell_if_untold(hook)?));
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

fn wake(hook: &Invocation, notebook: &mut Notebook, arguments: &str) -> Result<Reply> {
    let woken = wake::run(notebook, &Request::parse(arguments));
    if arguments.starts_with("--list") {
        let wake = notebook.wake_command();
        return Ok(hook.show(&match woken {
            Ok(Woken::Stopped(list)) => list.text(),
            Ok(list) => format!("{}\nTo load one: {wake} ID", list.text().trim_end()),
            Err(error) => format!("{error:#}"),
        }));
    }
    let Ok(Woken::Loaded { note, text, has_stopped_prompt }) = &woken else {
        return Ok(shown_to_both(&match woken {
            Ok(choice) => choice.text(),
            Err(error) => format!("Nothing was loaded: {error:#}"),
        }));
    };
    let Summary { id, title, .. } = &note.summary;
    let text = fitted(text, &format!("nap-note show {id}"));
    hook.tolerate(hook.record(Action::Woke { note: id.to_string(), bytes: text.len() as u64 }));
    let remark = if *has_stopped_prompt {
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

fn fitted(text: &str, command: &str) -> String {
    fit_to_reply(text, &format!("Cut here for length. `{command}` prints all of it."))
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
        let open: String = earlier.open_todos().map(|text| format!("\n- [ ] {text}")).collect();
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
