//! `octet-setup completions SHELL`: a script for all nine programs, made from their help.

use std::collections::BTreeSet;

use anyhow::Result;
use lexopt::{Parser, ValueExt};
use octet_common::{cli, help, settings::catalog};

use crate::manifest::{BINARIES, HELPS};

/// What may follow a word where the help has no list of it, by the program that it belongs to; `*` is any.
const VALUES: [(&str, &str, &str); 7] = [
    ("*", "--host", "claude codex"),
    ("octet-setup", "--scope", "user project"),
    ("octet-setup", "config", "get set reset"),
    ("octet-setup", "pulse", "enable append replace disable status"),
    ("octet-setup", "completions", "bash zsh fish powershell"),
    ("usage-checkup", "--by", "day week month model project branch session host"),
    ("attic-store", "level", "lite full ultra off"),
];

struct Program {
    name: &'static str,
    commands: String,
    options: String,
    /// A word, and the words that may follow it.
    values: Vec<(&'static str, String)>,
}

fn program((name, help): (&'static str, &'static str)) -> Program {
    let mut options = help::options(help);
    options.extend(["--help", "--version"]);
    let joined = |words: BTreeSet<&str>| Vec::from_iter(words).join(" ");
    let own = VALUES
        .iter()
        .filter(|(owner, word, _)| *owner == name || (*owner == "*" && help.contains(word)));
    let mut values = Vec::from_iter(own.map(|(_, word, next)| (*word, next.to_string())));
    values.extend(help::values(help).map(|(word, next)| (word, next.join(" "))));
    if name == "octet-setup" {
        let keys = joined(catalog::ALL.iter().map(|spec| spec.key).collect());
        values.extend(["get", "set", "reset"].map(|word| (word, keys.clone())));
        values.push(("--only", BINARIES.join(" ")));
    }
    Program { name, commands: joined(help::commands(name, help)), options: joined(options), values }
}

pub fn run(mut args: Parser) -> Result<()> {
    let wrong = || cli::usage("completions takes bash, zsh, fish or powershell");
    let script = match args.value().map_err(|_| wrong())?.string()?.to_lowercase().as_str() {
        "bash" => bash,
        "zsh" => zsh,
        "fish" => fish,
        "powershell" => powershell,
        _ => return Err(wrong()),
    };
    if let Some(more) = args.next()? {
        return Err(more.unexpected().into());
    }
    let programs =
        BINARIES.into_iter().zip(HELPS).chain([("octet-setup", crate::HELP)]).map(program);
    cli::print(&programs.map(|it| script(&it)).collect::<String>())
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
    let after = |(word, next): &(&str, String)| {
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
