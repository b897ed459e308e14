//! The skills, as files for one host. Their text is in `install/skills`.
//!
//! There a line that starts with `[claude]` or `[codex]` is for that host alone, `{BINARY}` is the
//! command for one of ours, and `{drafts}` is that folder.

mod rules;
mod text;

use std::path::PathBuf;

use anyhow::{Context, Result};
use octet_common::{Home, Shell};
use octet_host::{Host, Slash};
use serde_json::Value;

pub use self::rules::{RULES, Rule};
use crate::{binaries, manifest::BINARIES, plugin};

/// How skills name our programs and folders. Without a home they are portable.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub home: Option<&'a Home>,
    pub shell: Shell,
}

/// The shells that Claude Code has a tool for. Each tool has allow rules of its own.
const SHELLS: &[Shell] =
    if cfg!(windows) { &[Shell::Posix, Shell::PowerShell] } else { &[Shell::Posix] };

impl<'a> Spelling<'a> {
    pub fn new(host: Host, home: Option<&'a Home>) -> Self {
        Spelling { home, shell: host.shell() }
    }

    /// Claude Code's allow rules for these binaries.
    pub fn rules(self, binaries: &[&str]) -> Result<Vec<(&'static str, String)>> {
        let mut rules = Vec::new();
        for rule in RULES.iter().filter(|rule| binaries.contains(&rule.binary)) {
            // A skill's own grant cannot name a path with parentheses.
            if rule.is_standing || self.command(rule.binary)?.contains(['(', ')']) {
                rules.extend(self.shell_rules(rule)?.into_iter().map(|text| (rule.binary, text)));
            }
        }
        if binaries.contains(&plugin::BINARY) {
            rules.push((plugin::BINARY, plugin::RULE.into()));
        }
        Ok(rules)
    }

    fn shell_rules(self, rule: &Rule) -> Result<Vec<String>> {
        let spelled = |&shell: &Shell| {
            let tool = if shell == Shell::Posix { "Bash" } else { "PowerShell" };
            Spelling { shell, ..self }.rule(&format!("{tool}({{{}}} {})", rule.binary, rule.words))
        };
        SHELLS.iter().map(spelled).collect()
    }

    /// A rule matches a command as it is written, quotes included.
    fn rule(self, template: &str) -> Result<String> {
        let (tool, pattern) = template.split_once('(').unwrap_or((template, ")"));
        let pattern = self.fill(&pattern[..pattern.len() - 1])?;
        Ok(format!(
            "{tool}({})",
            pattern.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)")
        ))
    }

    fn fill(self, template: &str) -> Result<String> {
        let mut text = template.to_owned();
        for binary in BINARIES.iter().copied() {
            text = text.replace(&format!("{{{binary}}}"), &self.command(binary)?);
        }
        for name in ["drafts", "prompts"] {
            let (path, rule) = match self.home {
                Some(home) if !home.is_default() => {
                    let path = slashed(home.path().join(name))?;
                    (path.clone(), absolute_in_a_rule(&path))
                }
                _ => (format!("~/.octet/{name}"), format!("~/.octet/{name}")),
            };
            text = text
                .replace(&format!("{{{name}}}"), &path)
                .replace(&format!("{{{name}-rule}}"), &rule);
        }
        Ok(text)
    }

    /// A program with its home. The path is whole, since Codex's login shell may reset PATH.
    pub fn words(self, binary: &str) -> Result<Vec<String>> {
        let Some(home) = self.home else { return Ok(vec![binary.to_owned()]) };
        let mut words = vec![slashed(binaries::path(&home.bin(), binary))?];
        if !home.is_default() {
            words.extend(["--home".to_owned(), slashed(home.path().to_owned())?]);
        }
        Ok(words)
    }

    pub fn command(self, binary: &str) -> Result<String> {
        self.shell.line(&self.words(binary)?)
    }
}

/// `//home/me`, and for `C:/Users/me` it is `//c/Users/me`.
fn absolute_in_a_rule(path: &str) -> String {
    match path.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("//{}/{rest}", drive.to_lowercase()),
        _ => format!("//{}", path.trim_start_matches('/')),
    }
}

/// Every shell on Windows takes forward slashes, and not every one takes backslashes.
fn slashed(path: PathBuf) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{path:?} is not UTF-8"))?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A skill's files, by their paths below the host's folder.
pub fn files(command: Slash, host: Host, spelling: Spelling) -> Result<Vec<(PathBuf, String)>> {
    let (row, body) = (command.row(), text::body(command));
    let runs = |rule: &&Rule| {
        body.contains(&format!("{{{}}} {}", rule.binary, rule.words.trim_end_matches(" *")))
    };
    let folder = PathBuf::from("skills").join(row.name);
    // JSON is also YAML.
    let mut head = format!("name: {}\ndescription: {}\n", row.name, Value::from(row.about));
    if host.expands_skills() {
        head += &format!("argument-hint: {}\n", Value::from(row.arguments));
    }
    // With a grant of its own, a skill that the model calls would need the user's approval.
    if host.has_allow_rules() && !row.is_known_to_the_model {
        let mut tools =
            text::tools(command).iter().map(|it| spelling.rule(it)).collect::<Result<Vec<_>>>()?;
        for rule in RULES.iter().filter(runs) {
            tools.extend(spelling.shell_rules(rule)?);
        }
        head += &format!("disable-model-invocation: true\nallowed-tools: {}\n", Value::from(tools));
    }
    let lines = body.lines().filter_map(|line| {
        let marked = Host::ALL
            .iter()
            .find_map(|it| Some((it, line.strip_prefix(&format!("[{}]", it.id()))?)));
        marked.map_or(Some(line), |(only, rest)| (*only == host).then(|| rest.trim_start()))
    });
    let body = spelling.fill(&spelling.shell.instructions(&Vec::from_iter(lines).join("\n")))?;
    let mut files = vec![(folder.join("SKILL.md"), format!("---\n{head}---\n\n{body}\n"))];
    if !host.expands_skills() {
        let policy =
            format!("policy:\n  allow_implicit_invocation: {}\n", row.is_known_to_the_model);
        files.push((folder.join("agents/openai.yaml"), policy));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_names_a_drive_as_a_folder() {
        assert_eq!(super::absolute_in_a_rule("C:/Octet/drafts"), "//c/Octet/drafts");
        assert_eq!(super::absolute_in_a_rule("/srv/octet/drafts"), "//srv/octet/drafts");
    }
}
