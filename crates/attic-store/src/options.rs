//! The command line. Attic's flags are kept, and each command takes only its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lexopt::{
    Arg::{Long, Value},
    Parser, ValueExt,
};
use octet_common::{Host, cli, env};

use crate::attic::Attic;

const FIELDS: &str = "slug= title= kind= hook= tags= body= body-file= type= confidence= files= commands= source-url= decision-why= force";

/// A name that ends in `=` takes a value.
const COMMANDS: [(&str, &str); 16] = [
    ("init", ""),
    ("stash", FIELDS),
    ("edit", FIELDS),
    ("recall", "grep= lines= no-freshness"),
    ("index", "limit="),
    ("pin", "unpin"),
    ("archive", "restore"),
    ("prune", "older-than= kind= apply"),
    ("rebuild", "dry-run"),
    ("validate", ""),
    ("review", "limit= all"),
    ("verify", "stale confidence= files= note= force"),
    ("stats", "sessions="),
    ("level", "default session="),
    ("git-setup", "pre-commit"),
    ("merge-driver", ""),
];

#[derive(Default)]
pub struct Options {
    pub command: String,
    pub words: Vec<String>,
    flags: Vec<(String, String)>,
    /// `--cwd` came after the command, where an allow rule would cover it.
    has_late_cwd: bool,
}

impl Options {
    pub fn parse(mut args: Parser) -> Result<Options> {
        let (mut options, mut own) = (Options::default(), None);
        while let Some(arg) = args.next()? {
            let known = || own.unwrap_or("").split(' ').chain(["json", "cwd="]);
            match arg {
                Value(word) if own.is_none() => {
                    options.command = word.string()?;
                    let found = COMMANDS.iter().find(|(name, _)| *name == options.command);
                    own = Some(
                        found
                            .ok_or_else(|| {
                                cli::usage(format!("there is no command {:?}", options.command))
                            })?
                            .1,
                    );
                }
                Value(word) => options.words.push(word.string()?),
                Long(name) if known().any(|flag| flag == name) => {
                    options.flags.push((name.into(), String::new()))
                }
                Long(name) if known().any(|flag| flag.strip_suffix('=') == Some(name)) => {
                    options.has_late_cwd |= name == "cwd" && own.is_some();
                    options.flags.push((name.to_owned(), args.value()?.string()?));
                }
                _ => return Err(arg.unexpected().into()),
            }
        }
        own.ok_or_else(|| cli::usage("expected a command, such as stash, recall or index"))?;
        Ok(options)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |(flag, _)| flag == name).map(|(_, value)| value.as_str())
    }

    pub fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).last()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The values of a flag that takes them with commas between.
    pub fn list<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.all(name).flat_map(|value| value.split(',')).map(str::trim).filter(|it| !it.is_empty())
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>> {
        self.get(name).map(|text| cli::parse(&format!("--{name}"), text)).transpose()
    }

    /// The item that the command is about.
    pub fn name(&self) -> Result<&str> {
        match (self.get("slug"), &self.words[..]) {
            (Some(slug), []) => Ok(slug),
            (None, [slug]) => Ok(slug),
            _ => Err(cli::usage(format!("{} takes one slug", self.command))),
        }
    }

    /// Where to look for the attic.
    pub fn folder(&self) -> Result<PathBuf> {
        let named = self
            .get("cwd")
            .map(str::to_owned)
            .or_else(|| env("CLAUDE_PROJECT_DIR").or_else(|| env("CODEX_PROJECT_DIR")));
        let folder = fs_err::canonicalize(named.unwrap_or(".".into()))?;
        if self.has_late_cwd {
            confine(&folder).context("put --cwd before the command")?;
        }
        Ok(folder)
    }
}

/// Claude Code's model may run these commands unasked, so there they stay inside the project.
pub fn confine(path: &Path) -> Result<()> {
    if env(Host::Claude.session_variable()).is_some() {
        let project = Attic::find(&fs_err::canonicalize(".")?).project;
        ensure!(
            fs_err::canonicalize(path)?.starts_with(project),
            "{} is outside the project",
            path.display()
        );
    }
    Ok(())
}
