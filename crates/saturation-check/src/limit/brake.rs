//! A burst of subagents, where a hook is asked about each and cannot wait for an answer.
//!
//! The hook refuses them, and the model ends its turn. The user's answer is their next message.

use anyhow::Result;
use octet_common::SessionId;
use octet_host::hook::Reply;
use octet_session::{
    hook::Invocation,
    state::{Kind, OfSession, kinds},
};
use serde::{Deserialize, Serialize};

use super::{burst, own_report, watch::Watch};

const GO_ON: &str = "go on";
const ASSENT: [&str; 5] = ["yes", "ok", "okay", "sure", "please"];
/// The `t` is that of "don't".
const NEGATION: [&str; 5] = ["no", "not", "t", "dont", "without"];
const REFUSAL: &str = "Not started: the user's usage limit is near, and they have been asked whether to go on. End your turn, and wait for their answer.";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Brake {
    turn: String,
    /// The subagents of that turn that the hook has been asked about.
    count: u32,
    verdict: Verdict,
    /// The length of the log when the user was asked, until they have said to go on.
    asked_at: Option<u64>,
}

/// It holds for the rest of a turn.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    #[default]
    Open,
    Held,
    Allowed,
}

impl OfSession for Brake {
    const KIND: Kind<SessionId> = kinds::BRAKE;
}

pub fn before_a_subagent(hook: &Invocation) -> Result<Reply> {
    let (Some(log), Some(turn), Some(tool)) =
        (hook.log()?, hook.event.turn(), hook.event.subagent_tool())
    else {
        return Ok(Reply::default());
    };
    let so_far = log.turn_so_far()?;
    if !so_far.is_the_users {
        return Ok(Reply::default());
    }
    // The log has the response's further calls too. It names a tool without its namespace.
    let logged = so_far.tools.iter().filter(|name| tool.ends_with(name.as_str())).count() as u32;
    let watch = Watch::new(hook, &own_report(hook, log)?.unwrap_or_default())?;

    hook.update(|brake: &mut Brake| {
        if brake.turn != turn {
            *brake = Brake { turn: turn.to_owned(), asked_at: brake.asked_at, ..Brake::default() };
        }
        brake.count += 1;
        let answer = brake.asked_at.zip(so_far.latest_message.as_ref());
        if answer.is_some_and(|(asked_at, it)| it.offset >= asked_at && says_go_on(&it.text)) {
            (brake.verdict, brake.asked_at) = (Verdict::Allowed, None);
        }
        match brake.verdict {
            Verdict::Allowed => return Ok(Reply::default()),
            Verdict::Held => return Ok(Reply::refuse_tool(REFUSAL)),
            Verdict::Open => {}
        }
        let Some(warning) = burst::warning(&watch, brake.count.max(logged)) else {
            return Ok(Reply::default());
        };
        (brake.verdict, brake.asked_at) = (Verdict::Held, Some(log.length()));
        let advice = format!("{warning}\nOctet is holding them back. To start them, send: {GO_ON}");
        Ok(Reply::refuse_tool(REFUSAL).and_tell(&advice))
    })
}

/// The words have to open the message, as in "Yes, go on." A doubtful one only brings the question again.
fn says_go_on(message: &str) -> bool {
    let text = message.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words.skip_while(|word| ASSENT.contains(word)));
    let agrees = matches!(words[..], ["go", "on", ..] | ["continue"]);
    agrees && !words.iter().any(|word| NEGATION.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_yes_starts_them() {
        for yes in [GO_ON, "Yes, go on.", "OK, please GO ON with all three", "continue"] {
            assert!(says_go_on(yes), "{yes}");
        }
        for no in [
            "Don't go on",
            "No, do not go on with that",
            "go on without subagents",
            "go on, but don’t start them",
            "What would it cost to go on?",
            "continue alone",
            "",
        ] {
            assert!(!says_go_on(no), "{no}");
        }
    }
}
