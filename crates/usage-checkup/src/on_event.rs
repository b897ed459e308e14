//! `/oct-checkup`, `/oct-limits` and `/oct-tune`. The figures go to the user, and cost no tokens.

use anyhow::{Result, bail};
use octet_common::Tokens;
use octet_host::{
    Slash,
    hook::{FollowUp, Reply},
};
use octet_replay::Own;
use octet_session::{hook::Invocation, tuning::Preset};
use serde::Deserialize;

use crate::{PROGRAM, answer, command::Command};

pub fn run(hook: &Invocation) -> Result<Reply> {
    let text = match hook.event.slash(hook.host) {
        Some((Slash::Checkup, words)) => checkup(hook, words),
        Some((Slash::Limits, words)) => checkup(hook, &format!("limits {words}")),
        Some((Slash::Tune, words)) if !hook.event.is_subagent() => {
            return Ok(tune(hook, words).unwrap_or_else(|error| hook.show(&format!("{error:#}"))));
        }
        _ => return Ok(Reply::default()),
    };
    Ok(hook.show(&text.unwrap_or_else(|error| format!("usage-checkup: {error:#}"))))
}

fn checkup(hook: &Invocation, words: &str) -> Result<String> {
    // Only quotes call for a shell's rules, which would spoil a path on Windows.
    let quoted = words.contains(['"', '\'']).then(|| shlex::split(words)).flatten();
    let plain = || words.split_whitespace().map(str::to_owned).collect();
    let mut request = PROGRAM.read(quoted.unwrap_or_else(plain))?;
    match &mut request.command {
        Command::Benchmark(_) => bail!("a benchmark costs money, so run it in a terminal"),
        Command::Calls(flags) => {
            flags.asker = Some(hook.event.session_id.clone());
            flags.last = flags.last.or(Some(20));
        }
        Command::Habits(flags) => flags.asker = hook.host,
        _ => {}
    }
    answer::of(&request, Own { home: hook.home, settings: hook.settings }, Some(100))
}

/// What `octet tune` prints as JSON.
#[derive(Deserialize)]
struct Proposal {
    details: String,
    summary: String,
    can_apply: bool,
}

fn tune(hook: &Invocation, words: &str) -> Result<Reply> {
    let skill = Slash::Tune.on(hook.host);
    let in_a_session = |text: &str| {
        text.replace("octet tune --yes", &format!("{skill} apply"))
            .replace("octet tune --undo", &format!("{skill} undo"))
            .replace("octet tune --preset", &skill)
    };
    let words = words.to_lowercase();
    let (mut flag, mut wishes) = ("--dry-run", Vec::new());
    for word in words.split_whitespace() {
        match word {
            "undo" if words.trim() == word => {
                return Ok(hook.show(&in_a_session(&hook.run_installer(&["tune", "--undo"])?)));
            }
            "apply" => flag = "--yes",
            "--preset" | "--compact-at" => {}
            _ if word.parse::<Preset>().is_ok() => wishes.extend(["--preset", word]),
            _ if word.parse::<Tokens>().is_ok() => wishes.extend(["--compact-at", word]),
            _ => bail!(
                "usage-checkup: {skill} takes light, balanced or max, a size such as 200k, and apply; or else undo"
            ),
        }
    }
    let arguments = [&["tune", flag], &wishes[..]].concat();
    let Proposal { details, summary, can_apply } = hook.ask_installer(&arguments)?;
    let reply = hook.show(in_a_session(&format!("{details}\n\n{summary}")).trim());
    if !hook.is_from_the_mod() {
        return Ok(reply);
    }
    let arguments = format!("apply {words}");
    let apply = FollowUp { question: "Apply these settings?", yes: "Apply them", arguments };
    Ok(reply.with_summary(&in_a_session(&summary), can_apply.then_some(apply)))
}
