//! `/oct-help`, and the one line that points to it after an install.

use octet_host::Slash;
use octet_session::hook::Invocation;
use octet_transcript::Transcript;

pub fn text(hook: &Invocation) -> String {
    // Portable hooks have no folder of binaries to look into.
    let is_installed = |binary: &str| hook.home.has(binary) || !hook.home.has(crate::NAME);
    let listing = Slash::Help.listing(hook.host, is_installed);
    let wake = Slash::Wake.on(hook.host);
    format!(
        "{listing}

Did Octet stop a prompt? After a long break the cache has expired, and that
prompt would pay for the whole context again. Nothing is lost:
  To send it anyway, send it again or send \"continue\".
  To go on cheaply, /clear and then {wake}, which brings the prompt along.

In a terminal, octet shows how things stand, and octet off silences every hook."
    )
}

/// For the first session after an install that a person is watching.
pub fn welcome(hook: &Invocation) -> Option<String> {
    let marker =
        octet_session::state::kinds::WELCOME.of(hook.home, &()).part(hook.host.id()).path();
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
        Slash::Help.on(hook.host)
    ))
}
