//! The skills, as files for one host. Their text is in `install/skills`.
//!
//! There a line that starts with a host's id in brackets is for that host alone, `{BINARY}` is the
//! command for one of ours, and `{drafts}` is that folder.

mod rules;
pub mod text;

use std::path::PathBuf;

use anyhow::{Context, Result};
use octet_common::{Home, Shell};
use octet_host::{Host, Slash};
use serde_json::{Value, json};

pub use self::rules::{RULES, Rule};
use crate::{binaries, manifest::BINARIES};

/// The folders of the home that a skill may name.
pub const FOLDERS: [&str; 2] = ["drafts", "prompts"];

/// How skills name our programs and folders. Without a home they are portable.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub home: Option<&'a Home>,
    pub shell: Shell,
}

impl<'a> Spelling<'a> {
    pub fn new(host: Host, home: Option<&'a Home>) -> Self {
        Spelling { home, shell: host.shell() }
    }

    pub fn fill(self, template: &str) -> Result<String> {
        let mut text = template.to_owned();
        for binary in BINARIES.iter().copied() {
            text = text.replace(&format!("{{{binary}}}"), &self.command(binary)?);
        }
        for name in FOLDERS {
            text = text.replace(&format!("{{{name}}}"), &self.folder(name)?);
        }
        Ok(text)
    }

    /// One of [`FOLDERS`].
    pub fn folder(self, name: &str) -> Result<String> {
        match self.home {
            Some(home) if !home.is_default() => slashed(home.path().join(name)),
            _ => Ok(format!("~/.octet/{name}")),
        }
    }

    /// The MCP server of the compaction tools, as `command` and `args`.
    pub fn server(self) -> Result<Value> {
        let mut words = self.words(binaries::QUEUE)?;
        words.push("mcp".into());
        Ok(json!({"command": words[0], "args": words[1..]}))
    }

    /// A program with its home. The path is whole, since a host's login shell may reset PATH.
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

/// Every shell on Windows takes forward slashes, and not every one takes backslashes.
fn slashed(path: PathBuf) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{path:?} is not UTF-8"))?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A skill's `SKILL.md`, by its path below the host's folder. `keys` are the host's own lines of its front matter.
pub fn file(
    command: Slash,
    host: Host,
    spelling: Spelling,
    keys: &str,
) -> Result<(PathBuf, String)> {
    let row = command.row();
    // JSON is also YAML.
    let head = format!("name: {}\ndescription: {}\n{keys}", row.name, Value::from(row.about));
    let lines = text::body(command).lines().filter_map(|line| {
        let marked = Host::ALL
            .iter()
            .find_map(|it| Some((it, line.strip_prefix(&format!("[{}]", it.id()))?)));
        marked.map_or(Some(line), |(only, rest)| (*only == host).then(|| rest.trim_start()))
    });
    let body = spelling.fill(&spelling.shell.instructions(&Vec::from_iter(lines).join("\n")))?;
    Ok((
        PathBuf::from_iter(["skills", row.name, "SKILL.md"]),
        format!("---\n{head}---\n\n{body}\n"),
    ))
}
