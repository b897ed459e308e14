//! Which text in a user's row the user typed, and what they did with it.

use crate::{
    origin::is_from_machine,
    record::{Manner, Step},
};

/// How the host starts what it puts into a user's row itself.
const HOSTS_OWN: [&str; 5] =
    ["<local-command-", "<bash-", "<system-reminder>", "<ide_", "[Request interrupted"];
/// The tags that the host or an editor may put before the user's words, in the same text.
const PREAMBLES: [&str; 3] = ["ide_opened_file", "ide_selection", "system-reminder"];
const ENDS_A_GOAL: [&str; 6] = ["clear", "stop", "off", "reset", "none", "cancel"];
/// The host's words around a plan that the user has approved for a cleared context.
const BEFORE_A_PLAN: &str = "Implement the following plan:";
const AFTER_A_PLAN: &str = "If you need specific details from before exiting plan mode";

/// What the user typed, if this text is theirs. The host wraps its own in tags.
pub fn typed(text: &str) -> Option<String> {
    let text = without_preamble(text.trim());
    let inside = |tag: &str| {
        Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
    };
    if text.starts_with("<command-") {
        // A skill starts with its message. Of the host's own commands only two can give a task.
        let name = inside("command-name")?;
        let line = format!("{name} {}", inside("command-args").unwrap_or_default());
        let has_arguments = line.trim() != name;
        let is_task = text.starts_with("<command-message>")
            || (name == "/goal" && has_arguments)
            || (name == "/compact" && has_arguments && !line.contains("octet:"));
        return is_task.then(|| line.trim().into());
    }
    let is_theirs =
        !is_from_machine(text) && !HOSTS_OWN.iter().any(|start| text.starts_with(start));
    (is_theirs && !text.is_empty()).then(|| text.into())
}

/// What was [`typed`] between two turns.
pub fn step(typed: String) -> Option<Step> {
    if let Some(goal) = typed.strip_prefix("/goal ") {
        return (!ENDS_A_GOAL.contains(&goal)).then(|| Step::said(Manner::Goal, goal));
    }
    Some(match typed.strip_prefix(BEFORE_A_PLAN) {
        Some(plan) => Step::said(Manner::Plan, plan.split(AFTER_A_PLAN).next()?.trim()),
        None => Step::said(Manner::Prompt, typed),
    })
}

/// Up to the tag's last end, since the text inside, such as a selection, may have one of its own.
fn without_preamble(mut text: &str) -> &str {
    while let Some(tag) = text.strip_prefix('<').and_then(|rest| rest.split('>').next())
        && PREAMBLES.contains(&tag)
        && let Some((_, rest)) = text.rsplit_once(&format!("</{tag}>"))
    {
        text = rest.trim_start();
    }
    text
}
