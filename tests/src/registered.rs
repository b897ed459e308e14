//! The hooks that the installer has registered in a sandbox, read as a host reads them.

use std::path::PathBuf;

use serde_json::Value;

use crate::Sandbox;

/// A program and its arguments.
#[derive(Clone, Debug)]
pub struct CommandLine {
    pub program: PathBuf,
    pub args: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Registration {
    /// Claude Code starts a program itself.
    Direct(CommandLine),
    /// Codex gives a line to a shell.
    Shell(String),
}

impl Registration {
    /// What runs in the end, without any shell.
    pub fn command_line(&self) -> CommandLine {
        match self {
            Self::Direct(command) => command.clone(),
            Self::Shell(line) => {
                // PowerShell's call operator comes before a quoted program.
                let line = line.trim_start_matches("& ");
                let line = if cfg!(windows) { line.replace('\\', "/") } else { line.to_owned() };
                let mut args = shlex::split(&line).unwrap();
                CommandLine { program: args.remove(0).into(), args }
            }
        }
    }
}

impl Sandbox {
    /// The hooks of one event on `claude` or `codex`, whatever their matchers, that start a process.
    #[track_caller]
    pub fn registrations(&self, host: &str, event: &str) -> Vec<Registration> {
        let file = if host == "claude" { ".claude/settings.json" } else { ".codex/hooks.json" };
        let settings: Value = serde_json::from_str(&self.read(file)).unwrap();
        let groups = settings["hooks"][event].as_array().into_iter().flatten();
        let hooks = groups.flat_map(|group| group["hooks"].as_array().unwrap());
        hooks.filter(|hook| hook["type"] == "command").map(registration).collect()
    }
}

fn registration(hook: &Value) -> Registration {
    let command = hook["command"].as_str().unwrap();
    match hook.get("args") {
        Some(args) => Registration::Direct(CommandLine {
            program: command.into(),
            args: serde_json::from_value(args.clone()).unwrap(),
        }),
        None => Registration::Shell(command.to_owned()),
    }
}
