//! Finding our hooks in a host's file, by their commands alone.

use serde_json::Value;

use crate::{
    hosts::served_binary,
    json::{Document, child},
    manifest::BINARIES,
};

pub const HOOKS: &str = "/hooks";

/// A handler that runs one of our binaries.
#[derive(Clone, Debug)]
pub struct Entry {
    pub event: String,
    pub group: usize,
    pub index: usize,
    pub command: Command,
}

impl Entry {
    pub fn group_pointer(&self) -> String {
        child(&child(HOOKS, &self.event), self.group)
    }

    pub fn handlers_pointer(&self) -> String {
        child(&self.group_pointer(), "hooks")
    }

    pub fn pointer(&self) -> String {
        child(&self.handlers_pointer(), self.index)
    }
}

/// `PROGRAM on-event …`. The words of a shell command keep their quotes.
#[derive(Clone, Debug)]
pub struct Command {
    pub binary: &'static str,
    /// Whether a shell runs it, as opposed to `command` with `args`.
    pub in_shell: bool,
    /// What the installer decides: the program, `--host`, `--home` and `--also`.
    pub managed: Vec<String>,
    /// The options that the user added.
    pub added: Vec<String>,
    /// Whether the user built it into a larger command, which is then not ours to change.
    pub wrapped: bool,
    /// Whether it calls the MCP server, which then stands in for the command.
    pub is_served: bool,
}

/// Our entries, in the order of the file. Parts of an unknown shape are passed over.
pub fn find(document: &Document) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (event, groups) in document.get(HOOKS).and_then(Value::as_object).into_iter().flatten() {
        for (group, fields) in groups.as_array().into_iter().flatten().enumerate() {
            for (index, handler) in fields["hooks"].as_array().into_iter().flatten().enumerate() {
                let entry = |command| Entry { event: event.clone(), group, index, command };
                entries.extend(Command::of(handler).map(entry));
            }
        }
    }
    entries
}

/// The binaries that have a hook here, or share another's.
pub fn binaries(document: &Document) -> Vec<&'static str> {
    let mut names = Vec::new();
    for Entry { command, .. } in find(document) {
        names.push(command.binary);
        let also = command.managed.iter().skip_while(|word| *word != "--also").nth(1);
        names.extend(also.into_iter().flat_map(|list| list.split(',')).filter_map(binary_named));
    }
    names
}

impl Command {
    pub fn of(handler: &Value) -> Option<Command> {
        if let Some(binary) = served_binary(handler).and_then(binary_named) {
            return Some(Command::served(binary));
        }
        let command = handler["command"].as_str()?;
        let in_shell = !handler["args"].is_array();
        let (words, has_syntax) = match handler["args"].as_array() {
            Some(_) => (words(handler).collect(), false),
            None if !command.contains("on-event") => return None,
            // PowerShell needs its call operator before a quoted program.
            None => shell_words(command.strip_prefix("& ").unwrap_or(command)),
        };
        let (start, binary) = (words.windows(2).enumerate())
            .filter(|(_, pair)| pair[1].trim_end_matches([';', ')']) == "on-event")
            .find_map(|(start, pair)| Some((start, binary_named(pair[0])?)))?;
        let (mut managed, mut added) = (vec![words[start].to_owned()], Vec::new());
        let mut rest = words[start + 2..].iter().map(|word| word.to_string());
        while let Some(word) = rest.next() {
            match word.split_once('=') {
                None if ["--host", "--home", "--also"].contains(&word.as_str()) => {
                    managed.extend([word].into_iter().chain(rest.next()));
                }
                Some((name @ ("--host" | "--home" | "--also"), value)) => {
                    managed.extend([name, value].map(str::to_owned));
                }
                _ => added.push(word),
            }
        }
        let wrapped = start > 0 || has_syntax;
        Some(Command { binary, in_shell, managed, added, wrapped, is_served: false })
    }

    fn served(binary: &'static str) -> Command {
        let (managed, added) = (Vec::new(), Vec::new());
        Command { binary, in_shell: false, managed, added, wrapped: false, is_served: true }
    }

    /// The added options as a program would receive them, unless that is for a shell to say.
    pub fn added_args(&self) -> Option<Vec<String>> {
        if !self.in_shell {
            return Some(self.added.clone());
        }
        let text = self.added.join(" ");
        shlex::split(&text).filter(|_| !text.contains(['$', '`', '~']))
    }
}

/// Any handler's `command` and `args`.
pub fn words(handler: &Value) -> impl Iterator<Item = &str> {
    let args = handler["args"].as_array().into_iter().flatten();
    [&handler["command"]].into_iter().chain(args).filter_map(Value::as_str)
}

fn binary_named(word: &str) -> Option<&'static str> {
    let name = word.rsplit(['/', '\\']).next()?.trim_matches(['\'', '"']);
    BINARIES.iter().copied().find(|binary| *binary == name.strip_suffix(".exe").unwrap_or(name))
}

/// The words as they are written, and whether there is a pipe, a redirection or a second command.
fn shell_words(command: &str) -> (Vec<&str>, bool) {
    // A character is bare, and not quoted or escaped, if what comes before it is whole words.
    let bare = |characters: &'static str| {
        let places = command.match_indices(move |c| characters.contains(c)).map(|(at, _)| at);
        places.filter(|at| shlex::split(&command[..*at]).is_some())
    };
    let (mut words, mut start) = (Vec::new(), 0);
    for end in bare(" \t\r\n").chain([command.len()]) {
        words.extend((end > start).then(|| &command[start..end]));
        start = end + 1;
    }
    (words, bare(";|&<>()`#\n").next().is_some())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shell(command: &str) -> Option<Command> {
        Command::of(&json!({ "command": command }))
    }

    #[test]
    fn ours_are_known_in_every_spelling() {
        for command in [
            "read-dedup on-event",
            "\"/home/Zoë's (new) home/.octet/bin/read-dedup\" on-event --host codex",
            r"& 'C:\Users\Zoë''s home\.octet\bin\read-dedup.exe' on-event --home='C:\a b'",
        ] {
            let found = shell(command).unwrap();
            assert_eq!((found.binary, found.wrapped), ("read-dedup", false), "{command}");
            assert!(found.added.is_empty(), "{command}");
        }
    }

    #[test]
    fn lookalikes_are_not_ours() {
        for command in [
            "my-read-dedup on-event",
            "read-dedup stats",
            "/read-dedup/run on-event",
            "echo 'read-dedup on-event'",
            "",
        ] {
            assert!(shell(command).is_none(), "{command}");
        }
    }

    #[test]
    fn a_larger_command_is_wrapped() {
        for command in
            ["nice read-dedup on-event", "read-dedup on-event; say", "read-dedup on-event 2>log"]
        {
            assert!(shell(command).unwrap().wrapped, "{command}");
        }
    }
}
