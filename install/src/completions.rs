//! `octet completions SHELL`: a script for this program and the binaries beside it, made from
//! what each prints for `--describe`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    process::Command,
    str::FromStr,
};

use anyhow::Result;
use octet_cli as cli;
use octet_common::settings::catalog;
use serde::Deserialize;

use crate::{
    binaries::{self, OCTET},
    forward::Job,
    manifest::BINARIES,
};

pub const SHELLS: &[&str] = &["bash", "zsh", "fish", "powershell"];

#[derive(Clone, Deserialize)]
struct Description {
    commands: Vec<DescribedCommand>,
}

#[derive(Clone, Deserialize)]
struct DescribedCommand {
    name: String,
    is_hidden: bool,
    operands: Word,
    flags: Vec<Vec<Word>>,
}

/// A flag, or a command's operands.
#[derive(Clone, Deserialize)]
struct Word {
    #[serde(default)]
    name: String,
    choices: Vec<String>,
}

/// Each list of words has spaces between them.
struct Program {
    name: &'static str,
    commands: String,
    options: String,
    /// A word, and the words that may follow it.
    values: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub enum Dialect {
    Bash,
    Zsh,
    Fish,
    PowerShell,
}

impl FromStr for Dialect {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Dialect> {
        match name.to_lowercase().as_str() {
            "bash" => Ok(Dialect::Bash),
            "zsh" => Ok(Dialect::Zsh),
            "fish" => Ok(Dialect::Fish),
            "powershell" => Ok(Dialect::PowerShell),
            _ => Err(cli::usage(format!("completions takes one of {}", SHELLS.join(", ")))),
        }
    }
}

/// `job_of` says where `octet` forwards a command, if it does.
pub fn run(shell: Dialect, job_of: fn(&str) -> Option<Job>) -> Result<()> {
    let script = match shell {
        Dialect::Bash => bash,
        Dialect::Zsh => zsh,
        Dialect::Fish => fish,
        Dialect::PowerShell => powershell,
    };
    let folder = binaries::this_program()?.with_file_name("");
    let (mut text, mut described) = (String::new(), BTreeMap::new());
    for name in BINARIES.iter().copied().chain([OCTET]) {
        let Some(mut description) = describe(&binaries::path(&folder, name)) else { continue };
        for command in description.commands.iter_mut().filter(|_| name == OCTET) {
            if let Some(job) = job_of(&command.name)
                && let Some(owner) = described.get(job.binary)
            {
                inherit(command, &job, owner);
            }
        }
        text += &script(&program(name, description.clone()));
        described.insert(name, description);
    }
    cli::print(&text)
}

/// Gives a forwarded command the flags of the one that it runs, or all that a binary has if it names none.
fn inherit(command: &mut DescribedCommand, job: &Job, owner: &Description) {
    let named = job.arguments.first();
    let is_run =
        |it: &&DescribedCommand| !it.is_hidden && named.is_none_or(|name| *name == it.name);
    for theirs in owner.commands.iter().filter(is_run) {
        command.flags.extend(theirs.flags.clone());
        command.operands.choices.extend(named.is_none().then(|| theirs.name.clone()));
    }
}

/// `None` for a binary that is not installed.
fn describe(binary: &Path) -> Option<Description> {
    serde_json::from_slice(&Command::new(binary).arg("--describe").output().ok()?.stdout).ok()
}

fn program(name: &'static str, description: Description) -> Program {
    let mut commands = BTreeSet::new();
    let mut options = BTreeSet::from(["--help", "--version"].map(String::from));
    let mut values = BTreeMap::<String, BTreeSet<String>>::new();
    let mut offer = |word: &str, next: Vec<String>| {
        if !next.is_empty() {
            values.entry(word.to_owned()).or_default().extend(next);
        }
    };
    for command in description.commands.into_iter().filter(|command| !command.is_hidden) {
        for flag in command.flags.into_iter().flatten() {
            offer(&format!("--{}", flag.name), flag.choices);
            options.insert(format!("--{}", flag.name));
        }
        offer(&command.name, command.operands.choices);
        if let Some((parent, child)) = command.name.split_once(' ') {
            offer(parent, vec![child.to_owned()]);
        } else if command.name.starts_with("--") {
            options.insert(command.name);
        } else if !command.name.is_empty() {
            commands.insert(command.name);
        }
    }
    if name == OCTET {
        for word in ["get", "set", "reset"] {
            offer(word, catalog::ALL.iter().map(|spec| spec.key.to_owned()).collect());
        }
        offer("--only", BINARIES.iter().map(|name| (*name).to_owned()).collect());
    }
    let joined = |words: BTreeSet<String>| Vec::from_iter(words).join(" ");
    let values = values.into_iter().map(|(word, next)| (word, joined(next))).collect();
    Program { name, commands: joined(commands), options: joined(options), values }
}

fn bash(Program { name, commands, options, values }: &Program) -> String {
    let cases: String =
        values.iter().map(|(word, next)| format!("    *:{word}:*) words='{next}' ;;\n")).collect();
    let function = name.replace('-', "_");
    format!(
        r#"_{function}() {{
  local words=
  case $COMP_CWORD:$3:$2 in
    *:*:-*) words='{options}' ;;
{cases}    1:*) words='{commands}' ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _{function} {name}
"#
    )
}

fn zsh(Program { name, commands, options, values }: &Program) -> String {
    let cases: String = values
        .iter()
        .map(|(word, next)| format!("    *:{word}:*) compadd -- {next} ;;\n"))
        .collect();
    let function = name.replace('-', "_");
    format!(
        r#"_{function}() {{
  case $CURRENT:$words[CURRENT-1]:$PREFIX in
    *:*:-*) compadd -- {options} ;;
{cases}    2:*) compadd -- {commands} ;;
    *) _files ;;
  esac
}}
(( $+functions[compdef] )) || {{ autoload -Uz compinit && compinit }}
compdef _{function} {name}
"#
    )
}

fn fish(Program { name, commands, options, values }: &Program) -> String {
    let after = |(word, next): &(String, String)| {
        format!(
            "complete -c {name} -f -n 'contains -- {word} (commandline -opc)[-1]' -a '{next}'\n"
        )
    };
    format!(
        "complete -c {name} -f -n 'test (count (commandline -opc)) -eq 1' -a '{commands}'\ncomplete -c {name} {}\n{}",
        options.replace("--", "-l "),
        values.iter().map(after).collect::<String>()
    )
}

fn powershell(Program { name, commands, options, values }: &Program) -> String {
    let cases: String = values
        .iter()
        .map(|(word, next)| format!("    elseif ($before[-1] -eq '{word}') {{ '{next}' }}\n"))
        .collect();
    format!(
        r#"Register-ArgumentCompleter -Native -CommandName {name} -ScriptBlock {{
  param($word, $line, $cursor)
  $before = @($line.CommandElements | Where-Object {{ $_.Extent.EndOffset -lt $cursor }} | ForEach-Object {{ "$_" }})
  $words = if ($word -like '-*') {{ '{options}' }}
{cases}    elseif ($before.Count -eq 1) {{ '{commands}' }}
  $words -split ' ' | Where-Object {{ $_ -and $_.StartsWith($word) }}
}}
"#
    )
}
