//! `/oct-help`, and the one line that points to it after an install.

use octet_session::hook::Invocation;
use octet_transcript::Transcript;

/// Each skill with its binary, and whether it needs Claude Code's mod.
const SKILLS: [(&str, &str, &str, bool); 10] = [
    ("oct-tune", "Finds the settings that would have saved you most", "usage-checkup", false),
    ("oct-limits", "Shows what has used your 5-hour and weekly limits", "usage-checkup", false),
    ("oct-checkup", "Shows what this session has cost, call by call", "usage-checkup", false),
    (
        "oct-compact",
        "Compacts now, while the cache is warm and that is cheap",
        "compact-queue",
        false,
    ),
    (
        "oct-shed",
        "Takes old tool output out of the context, with no summary",
        "compact-queue",
        true,
    ),
    ("oct-warm", "Keeps the cache warm while you are away", "cache-age-gate", true),
    (
        "oct-handoff",
        "Saves a note of this session, for a clean one or the other host",
        "nap-note",
        false,
    ),
    ("oct-nap", "Has the model write a better note, which takes a turn", "nap-note", false),
    ("oct-wake", "Loads such a note", "nap-note", false),
    ("attic-help", "Lists the commands that keep a project's findings", "attic-store", false),
];

pub fn text(hook: &Invocation) -> String {
    // Portable hooks have no folder of binaries to look into.
    let is_installed = |binary: &str| hook.home.has(binary) || !hook.home.has(crate::NAME);
    let mut lines = Vec::new();
    for (skill, what, binary, needs_mod) in SKILLS {
        if is_installed(binary) && (!needs_mod || hook.host.has_mods()) {
            lines.push(format!("{:<13} {what}", hook.host.skill(skill)));
        }
    }
    let wake = hook.host.skill("oct-wake");
    lines.push(format!(
        "
Did Octet stop a prompt? After a long break the cache has expired, and that
prompt would pay for the whole context again. Nothing is lost:
  To send it anyway, send it again or send \"continue\".
  To go on cheaply, /clear and then {wake}, which brings the prompt along.

In a terminal, octet shows how things stand, and octet off silences every hook."
    ));
    lines.join("\n")
}

/// For the first session after an install that a person is watching.
pub fn welcome(hook: &Invocation) -> Option<String> {
    let marker = hook.home.welcome(hook.host.id());
    marker.metadata().ok()?;
    let header = |path| Transcript::open(path, Some(hook.host)).ok()?.header().ok();
    if hook
        .event
        .transcript_path
        .as_deref()
        .and_then(header)
        .is_some_and(|it| it.origin.is_headless)
    {
        return None;
    }
    // Of several windows that start at once, only one can remove it.
    std::fs::remove_file(marker).ok()?;
    Some(format!(
        "Octet is on. It speaks up when it can save you something, and {} shows what it can do.",
        hook.host.skill("oct-help")
    ))
}
