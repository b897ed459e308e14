//! `/oct-checkup`, `/oct-limits` and `/oct-tune`. The figures go to the user, and cost no tokens.

use anyhow::{Result, bail};
use octet_host::{Slash, hook::Reply};
use octet_session::hook::Invocation;

use crate::{PROGRAM, options::Command, page};

pub fn run(hook: &Invocation) -> Result<Reply> {
    let text = match hook.event.slash(hook.host) {
        Some((Slash::Checkup, words)) => checkup(hook, words),
        Some((Slash::Limits, words)) => checkup(hook, &format!("limits {words}")),
        Some((Slash::Tune, words)) if !hook.event.is_subagent() => tune(hook, words),
        _ => return Ok(Reply::default()),
    };
    Ok(hook.show(&text.unwrap_or_else(|error| format!("usage-checkup: {error:#}"))))
}

fn checkup(hook: &Invocation, words: &str) -> Result<String> {
    // Only quotes call for a shell's rules, which would spoil a path on Windows.
    let quoted = words.contains(['"', '\'']).then(|| shlex::split(words)).flatten();
    let plain = || words.split_whitespace().map(str::to_owned).collect();
    let mut options = PROGRAM.read(quoted.unwrap_or_else(plain))?;
    if options.command == Command::Benchmark {
        bail!("a benchmark costs money, so run it in a terminal");
    }
    options.asker = Some((hook.host, hook.event.session_id.clone()));
    options.last = options.last.or(Some(20));
    page(hook.home, hook.settings, &options)?.render(&options, Some(100))
}

fn tune(hook: &Invocation, words: &str) -> Result<String> {
    let skill = Slash::Tune.on(hook.host);
    let flag = match words.to_lowercase().as_str() {
        "" => "--dry-run",
        "apply" => "--yes",
        "undo" => "--undo",
        _ => bail!("{skill} takes apply, undo or nothing"),
    };
    let text = hook.run_installer(&["tune", flag])?;
    Ok(text
        .replace("octet tune --yes", &format!("{skill} apply"))
        .replace("octet tune --undo", &format!("{skill} undo")))
}
