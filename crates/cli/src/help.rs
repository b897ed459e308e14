//! `--help`, for a whole program or for one of its commands.

use super::{Command, Flag, Program, flag::Takes};

const WIDTH: usize = 96;

impl<T> Program<T> {
    #[cold]
    pub fn help(&self, named: Option<&Command<T>>) -> String {
        let visible = self.commands.iter().filter(|command| !command.is_hidden);
        let commands: Vec<_> = match named {
            Some(named) => visible.filter(|command| is_below(command, named)).collect(),
            None => visible.collect(),
        };
        let has_default = commands.iter().any(|command| command.is_default);
        let (about, synopsis) = match named {
            Some(command) => (format!("{}.", command.help), synopsis(command)),
            None if has_default => (self.about.into(), "[COMMAND]".into()),
            None => (self.about.into(), "COMMAND".into()),
        };
        let usage = format!("Usage: {} {synopsis} [OPTIONS]", self.name);
        let mut sections = vec![wrap(&about, 0), usage];

        if named.is_none() || commands.len() > 1 {
            let rows = commands.iter().map(|command| command_row(command));
            sections.push(format!("Commands:\n{}", columns(rows.collect())));
        } else if let Some(command) = named.filter(|it| !it.operands.choices.is_empty()) {
            sections.push(format!("Choose from: {}", command.operands.choices.join(", ")));
        }
        sections.push(format!("Options:\n{}", columns(option_rows(&commands))));
        sections.extend(self.notes.lines().map(|paragraph| wrap(paragraph, 0)));

        let call = format!("{} {}", self.name, named.map_or("", |command| command.name));
        let examples = self.examples.iter().filter(|line| named.is_none() || line.contains(&call));
        let examples: String = examples.map(|line| format!("\n  {line}")).collect();
        if !examples.is_empty() {
            sections.push(format!("Examples:{examples}"));
        }
        sections.join("\n\n")
    }
}

/// Whether `command` is `parent`, or one of its own, as `config set` is of `config`.
fn is_below<T>(command: &Command<T>, parent: &Command<T>) -> bool {
    command.name == parent.name || command.name.starts_with(&format!("{} ", parent.name))
}

fn synopsis<T>(command: &Command<T>) -> String {
    format!("{} {}", command.name, command.operands.usage).trim().to_owned()
}

fn label<T>(command: &Command<T>) -> &'static str {
    if command.name.is_empty() { "(no command)" } else { command.name }
}

fn command_row<T>(command: &Command<T>) -> (String, String) {
    let mut text = with_choices(command.help, command.operands.choices);
    if command.is_default && !command.name.is_empty() {
        text += " (the default)";
    }
    (format!("{} {}", label(command), command.operands.usage).trim_end().to_owned(), text)
}

/// Each flag once, with the commands that take it unless all do.
fn option_rows<T>(commands: &[&Command<T>]) -> Vec<(String, String)> {
    let is_same = |one: &Flag, other: &Flag| (one.name, one.help) == (other.name, other.help);
    let mut flags: Vec<&Flag> = Vec::new();
    for flag in commands.iter().flat_map(|command| command.all_flags()) {
        if !flags.iter().any(|known| is_same(known, flag)) {
            flags.push(flag);
        }
    }

    let mut rows = Vec::new();
    for flag in flags {
        let takes_it = |command: &&Command<T>| command.all_flags().any(|it| is_same(it, flag));
        let (with, without): (Vec<_>, Vec<_>) = commands.iter().copied().partition(takes_it);
        let list = |some: Vec<_>| Vec::from_iter(some.into_iter().map(label)).join(", ");
        let scope = match without.len() {
            0 => String::new(),
            1..=2 if with.len() > 3 => format!(" [not {}]", list(without)),
            _ => format!(" [{}]", list(with)),
        };
        rows.push((spelling(flag), description(flag) + &scope));
    }
    rows.push(("-h, --help".into(), "Print this help; after a command, only its part".into()));
    rows.push(("-V, --version".into(), "Print the version".into()));
    rows
}

fn spelling(flag: &Flag) -> String {
    let letter = flag.letter.map(|letter| format!("-{letter}, ")).unwrap_or_default();
    match flag.takes {
        Takes::Nothing => format!("{letter}--{}", flag.name),
        Takes::Text | Takes::Path => format!("{letter}--{} {}", flag.name, flag.value),
        Takes::Optional { .. } => format!("{letter}--{} [{}]", flag.name, flag.value),
    }
}

fn description(flag: &Flag) -> String {
    let mut text = with_choices(flag.help, flag.choices);
    if let Takes::Optional { default, .. } = flag.takes {
        text += &format!(". Without {}: {default}", flag.value);
    }
    if flag.is_repeatable {
        text += ". May be repeated";
    }
    text
}

fn with_choices(help: &str, choices: &[&str]) -> String {
    match choices {
        [others @ .., last] if !others.is_empty() => {
            format!("{help}: {} or {last}", others.join(", "))
        }
        _ => help.to_owned(),
    }
}

fn columns(rows: Vec<(String, String)>) -> String {
    let width = rows.iter().map(|(left, _)| left.len()).max().unwrap_or(0);
    let row =
        |(left, right): &(String, String)| format!("  {left:width$}  {}", wrap(right, width + 4));
    Vec::from_iter(rows.iter().map(row)).join("\n")
}

/// Breaks text that starts in column `indent` into lines that start there too.
fn wrap(text: &str, indent: usize) -> String {
    octet_common::text::wrap(text, WIDTH - indent).join(&format!("\n{:indent$}", ""))
}
