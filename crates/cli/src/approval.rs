//! What a model may not do under an allow rule.
//!
//! A rule such as `Bash(attic-store stash *)` admits every flag after the command. The same flag
//! before the command matches no rule, so there the host asks the user. Codex's prefix rules, which
//! a user may add by answering "don't ask again", match in the same way.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail};

use super::{Arguments, Command, Flag, flag::Access};
use octet_common::Shell;
use octet_host::Host;

/// `prefix` is the program with any `--home DIR`, and `args` all that follows.
pub fn check<T>(
    prefix: &[OsString],
    args: &[OsString],
    command: &Command<T>,
    arguments: &Arguments,
) -> Result<()> {
    let is_covered =
        command.is_preapproved && args.first().is_some_and(|first| first == command.name);
    if !is_covered || !is_a_hosts_shell() {
        return Ok(());
    }

    let (mut names, mut words) = (Vec::new(), prefix.to_vec());
    for (flag, value) in arguments.flags.iter().filter(|(flag, value)| needs_approval(flag, value))
    {
        let name = format!("--{}", flag.name);
        words.push(name.clone().into());
        words.extend((!flag.value.is_empty()).then(|| value.clone()));
        names.push(name);
    }
    if names.is_empty() {
        return Ok(());
    }
    // The other arguments are not repeated: beside --force they may hold a secret.
    let quoted = words.iter().map(|word| Shell::SYSTEM.word(&word.to_string_lossy()));
    bail!(
        "nothing was done: {} needs the user's approval. Put it before the command, where no allow rule covers it, and keep the rest as it is: {} {} …",
        names.join(" and "),
        quoted.collect::<Result<Vec<_>>>()?.join(" "),
        command.name,
    )
}

fn needs_approval(flag: &Flag, value: &OsStr) -> bool {
    match flag.access {
        Access::Harmless => false,
        Access::NeedsApprovalUnlessDash => value != "-",
        Access::NeedsApproval | Access::Undecided => true,
    }
}

/// Whether a model may have started this. The host asks the user before a command changes these variables.
pub fn is_a_hosts_shell() -> bool {
    Host::ALL.iter().any(|host| host.started_this_shell())
}
