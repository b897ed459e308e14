//! The two shells that Octet writes commands for.

use std::{path::PathBuf, process::Command};

use anyhow::{Context, Result};

use crate::{env, process::on_path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    PowerShell,
}

/// Windows PowerShell would otherwise pipe each letter beyond ASCII as a question mark.
const PIPE_UTF8: &str = "$OutputEncoding = [Text.Encoding]::UTF8";

impl Shell {
    /// The one that runs a user's own scripts.
    pub const SYSTEM: Shell = if cfg!(windows) { Shell::PowerShell } else { Shell::Posix };

    /// The command that runs a script.
    pub fn run(self, script: &str) -> Command {
        let (program, flags): (PathBuf, &[_]) = match self {
            Shell::PowerShell => ("powershell".into(), &["-NoProfile", "-Command"]),
            Shell::Posix if cfg!(windows) => (git_bash().unwrap_or("bash".into()), &["-c"]),
            Shell::Posix => ("sh".into(), &["-c"]),
        };
        let mut command = Command::new(program);
        command.args(flags).arg(script);
        command
    }

    /// Text as one word, quoted only if it has to be.
    pub fn word(self, text: &str) -> Result<String> {
        let posix = shlex::try_quote(text).with_context(|| format!("cannot quote {text:?}"))?;
        if self == Shell::Posix || (posix == text && !text.starts_with('@')) {
            return Ok(posix.into_owned());
        }
        let doubled =
            text.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(is_quote(c))));
        Ok(format!("'{}'", String::from_iter(doubled)))
    }

    /// A program with its arguments. To PowerShell a quoted path is only text, unless `&` calls it.
    pub fn line(self, words: &[impl AsRef<str>]) -> Result<String> {
        let quoted = words.iter().map(|word| self.word(word.as_ref()));
        let line = quoted.collect::<Result<Vec<_>>>()?.join(" ");
        Ok(if self == Shell::PowerShell && line.starts_with('\'') {
            format!("& {line}")
        } else {
            line
        })
    }

    /// The reverse of [`Shell::line`]. A line that starts with `&` is PowerShell's in any case.
    pub fn words(self, line: &str) -> Vec<String> {
        match line.strip_prefix("& ") {
            None if self == Shell::Posix => shlex::split(line).unwrap_or_default(),
            called => powershell_words(called.unwrap_or(line)),
        }
    }

    /// An environment variable's value, as one word.
    pub fn variable(self, name: &str) -> String {
        match self {
            Shell::Posix => format!("\"${name}\""),
            Shell::PowerShell => format!("\"$env:{name}\""),
        }
    }

    /// Instructions for a model, whose here-documents (`COMMAND <<'END'`) are put in this shell's form.
    pub fn instructions(self, posix: &str) -> String {
        if self == Shell::Posix {
            return posix.to_owned();
        }
        let (mut lines, mut open) = (Vec::new(), None);
        for line in posix.lines() {
            let start = line.strip_suffix('\'').and_then(|line| line.rsplit_once(" <<'"));
            lines.push(match (open, start) {
                (None, Some(_)) => {
                    open = start;
                    format!("{PIPE_UTF8}\n@'")
                }
                (Some((command, end)), _) if line == end => {
                    open = None;
                    format!("'@ | {command}")
                }
                _ if line == "```sh" => "```powershell".to_owned(),
                _ => line.to_owned(),
            });
        }
        lines.join("\n")
    }
}

/// PowerShell takes typographic single quotes for the plain one.
fn is_quote(c: char) -> bool {
    matches!(c, '\'' | '\u{2018}'..='\u{201b}')
}

fn powershell_words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        if c.is_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        if !is_quote(c) || (is_quoted && chars.next_if(|next| is_quote(*next)).is_some()) {
            word.push(c);
        } else {
            is_quoted = !is_quoted;
        }
    }
    words.extend(word);
    words
}

/// Where Claude Code looks for it on Windows. The `bash` on PATH there is usually WSL's.
pub fn git_bash() -> Option<PathBuf> {
    let beside_git = || Some(on_path("git")?.parent()?.with_file_name("bin").join("bash.exe"));
    env("CLAUDE_CODE_GIT_BASH_PATH")
        .map(PathBuf::from)
        .or_else(beside_git)
        .filter(|it| it.is_file())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn powershell_calls_a_quoted_program_and_pipes_a_here_string() {
        let line = Shell::PowerShell.line(&["C:/Zoë's home/nap-note.exe", "save"]).unwrap();
        assert_eq!(line, "& 'C:/Zoë''s home/nap-note.exe' save");
        assert_eq!(
            Shell::PowerShell.instructions("```sh\nsave it <<'END'\nthe note\nEND\n```"),
            format!("```powershell\n{PIPE_UTF8}\n@'\nthe note\n'@ | save it\n```")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn a_line_gives_its_words_back(words in prop::collection::vec("[ -~’é]{0,8}", 1..5)) {
            for shell in [Shell::Posix, Shell::PowerShell] {
                prop_assert_eq!(&shell.words(&shell.line(&words).unwrap()), &words);
            }
        }
    }
}
