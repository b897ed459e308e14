//! The hook: the rules and the index at each start, and the commands behind the skills.

use std::path::Path;

use anyhow::{Result, ensure};
use octet_cli::{Format, Output};
use octet_common::{
    files,
    settings::{Kind, Level},
    text::first_lines,
};
use octet_host::{
    Slash, Trust,
    hook::{EventName, MAX_CONTEXT, Reply, Shrunk, fit_to_reply},
    slash::{ATTIC_OFF, NORMAL_MODE},
};
use octet_session::hook::Invocation;
use octet_transcript::Transcript;

use crate::{PROGRAM, attic::Attic, commands, digest, level, rules};

/// What runs before the model is asked, so that a skill's arguments meet no shell.
fn command_behind(slash: Slash) -> Option<&'static str> {
    Some(match slash {
        Slash::AtticRecall => "recall",
        Slash::AtticIndex => "index",
        Slash::AtticPin => "pin",
        Slash::AtticPrune => "prune",
        Slash::AtticDoctor => "validate",
        Slash::AtticStats => "stats",
        Slash::AtticGit => "git-setup",
        Slash::AtticReview => "review",
        _ => return None,
    })
}

pub fn run(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    let Some(folder) = &event.cwd else { return Ok(Reply::default()) };
    let prompt = event.prompt.as_deref().filter(|_| event.name == EventName::UserPromptSubmit);
    let is_off = |text: &str| ATTIC_OFF.iter().any(|it| text.trim().eq_ignore_ascii_case(it));
    match (event.name, event.slash(hook.host)) {
        (EventName::SessionStart | EventName::SubagentStart, _) => start(hook, folder),
        (_, Some((Slash::Attic, words))) => switch(hook, folder, words),
        (_, Some((Slash::AtticHelp, _))) => {
            Ok(hook.show(&Slash::AtticHelp.listing(hook.host, |_| true)))
        }
        (_, Some((slash, words))) => match command_behind(slash) {
            Some(command) => Ok(carry_out(hook, folder, slash, command, words)),
            None => Ok(Reply::default()),
        },
        _ if prompt.is_some_and(is_off) => switch(hook, folder, "off"),
        _ if prompt.is_some_and(|it| it.trim().eq_ignore_ascii_case(NORMAL_MODE))
            && Attic::find(folder).exists =>
        {
            switch(hook, folder, "off")
        }
        _ => Ok(Reply::default()),
    }
}

fn start(hook: &Invocation, folder: &Path) -> Result<Reply> {
    let event = &hook.event;
    // Such a fork, as for a keep-warm request, starts with all that its parent was told.
    if event.source.as_deref() == Some("fork") && event.transcript_path.is_none() {
        return Ok(Reply::default());
    }
    hook.tolerate(level::collect(hook.home));
    let attic = Attic::find(folder);
    let level = level::chosen(hook.home, hook.settings, Some(&event.session_id));
    let Some(level) = level.or(attic.exists.then_some(Level::Full)).filter(|it| *it != Level::Off)
    else {
        return Ok(Reply::default());
    };
    if attic.exists && !is_trusted(hook, folder, &attic)? {
        let is_news = event.source.as_deref() == Some("startup");
        return Ok(if is_news { Reply::tell(&distrust(hook)) } else { Reply::default() });
    }
    if event.name == EventName::SubagentStart {
        let is_wanted = level != Level::Lite && attic.check().is_ok();
        return Ok(if is_wanted {
            Reply::add_context(&rules::for_subagent(hook, level)?)
        } else {
            Reply::default()
        });
    }
    if has_it_already(hook)? {
        return Ok(Reply::default());
    }
    Ok(briefing(hook, &attic, level)?.map_or(Reply::default(), |text| Reply::add_context(&text)))
}

/// A repository's attic is a stranger's text. Where the user has not decided yet, only one that did not come with it is used.
fn is_trusted(hook: &Invocation, folder: &Path, attic: &Attic) -> Result<bool> {
    Ok(match octet_host::trust(hook.host, folder)? {
        Trust::Given => true,
        Trust::Refused => false,
        Trust::Undecided => {
            octet_notes::git(&attic.root, &["ls-tree", "HEAD"]).is_none_or(|files| files.is_empty())
        }
    })
}

fn distrust(hook: &Invocation) -> String {
    format!("This project's attic was not loaded, because {} does not trust the folder.", hook.host)
}

/// A resumed session has it in its history, a shed leaves it there, and Codex may start one twice in a turn.
fn has_it_already(hook: &Invocation) -> Result<bool> {
    if hook.event.shrunk == Some(Shrunk::Shed) {
        return Ok(true);
    }
    let path = match (
        hook.event.source.as_deref(),
        octet_transcript::format(hook.host).is_written_late(),
        &hook.event.transcript_path,
    ) {
        // Claude Code has not yet written the compaction's row.
        (Some("startup" | "clear") | None, ..) | (Some("compact"), true, _) | (.., None) => {
            return Ok(false);
        }
        (.., Some(path)) => path,
    };
    Transcript::open_if_written(path, hook.host)?
        .map_or(Ok(false), |log| log.still_has_added(rules::MARK))
}

/// `None` if the folder is not an attic.
fn briefing(hook: &Invocation, attic: &Attic, level: Level) -> Result<Option<String>> {
    let mut text = rules::for_session(hook, level)?;
    if attic.exists && level != Level::Off {
        let index = match digest::text(hook.home, attic) {
            Err(_) if attic.check().is_err() => return Ok(None),
            index => index?,
        };
        text.extend((!index.is_empty()).then(|| format!("\n\n{index}")));
    }
    Ok(Some(first_lines(&text, MAX_CONTEXT).to_owned()))
}

fn switch(hook: &Invocation, folder: &Path, words: &str) -> Result<Reply> {
    let (is_default, name) =
        words.strip_prefix("default").map_or((false, words), |rest| (true, rest.trim()));
    let level = if name.is_empty() && !is_default { Ok(Level::Full) } else { Level::read(name) };
    let attic = Attic::find(folder);
    let done = level.and_then(|level| {
        attic.check()?;
        let is_refused = level != Level::Off && attic.exists && !is_trusted(hook, folder, &attic)?;
        ensure!(!is_refused, distrust(hook));
        commands::setup::choose(hook.home, Some(&hook.event.session_id), level, is_default)
    });
    Ok(match done {
        Ok(chosen) => {
            Reply::add_context(&briefing(hook, &attic, chosen.level)?.unwrap_or_default())
                .and_tell(&chosen.text())
        }
        Err(error) => Reply::add_context("The attic's level was not changed.")
            .and_tell(&format!("Attic: {error:#}")),
    })
}

fn carry_out(hook: &Invocation, folder: &Path, slash: Slash, command: &str, words: &str) -> Reply {
    let args = [command].into_iter().chain(words.split_whitespace());
    let outcome = PROGRAM.read(args).and_then(|options| {
        let is_plain = options.folder.0.is_none() && options.format == Format::Text;
        ensure!(is_plain, "a skill takes no --cwd or --json");
        commands::run(hook.home, options.command?, &files::canonical(folder)?)
    });
    let text = outcome.map_or_else(|error| format!("{error:#}"), |outcome| outcome.text());
    let text = fit_to_reply(&text, "Cut here for length.");
    if slash.is_answered(words) {
        return hook.show(&text);
    }
    if slash == Slash::AtticRecall {
        return Reply::add_context(&text);
    }
    Reply::add_context(&format!("The user has been shown this result of `{command}`:\n{text}"))
        .and_tell(&text)
}
