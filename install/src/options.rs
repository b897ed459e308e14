//! The options of `install` and `uninstall`. Their help is in options.txt, which xtask shows too.

use anyhow::{Context, Result};
use lexopt::{Arg::Long, Parser, ValueExt};
use octet_common::{Host, cli};

use crate::{manifest::BINARIES, target::Scope};

#[derive(Debug, Default)]
pub struct Options {
    /// Empty if none was named.
    pub hosts: Vec<Host>,
    /// Empty if none was named.
    pub only: Vec<&'static str>,
    pub scope: Option<Scope>,
    pub portable: bool,
    pub no_permissions: bool,
    pub dry_run: bool,
}

impl Options {
    pub fn parse(mut args: Parser) -> Result<Options> {
        let mut options = Options::default();
        while let Some(arg) = args.next()? {
            match arg {
                Long("host") => {
                    for name in args.value()?.string()?.split(',') {
                        options
                            .hosts
                            .push(name.parse().with_context(|| format!("--host {name:?}"))?);
                    }
                }
                Long("only") => {
                    for name in args.value()?.string()?.split(',') {
                        options.only.push(binary(name.trim())?);
                    }
                }
                Long("scope") => options.scope = Some(cli::value(&mut args, "--scope")?),
                Long("portable") => options.portable = true,
                Long("no-permissions") => options.no_permissions = true,
                Long("dry-run") => options.dry_run = true,
                _ => return Err(arg.unexpected().into()),
            }
        }
        options.hosts.sort();
        options.hosts.dedup();
        Ok(options)
    }

    /// The binaries that this run may touch.
    pub fn binaries(&self) -> Vec<&'static str> {
        BINARIES
            .into_iter()
            .filter(|name| self.only.is_empty() || self.only.contains(name))
            .collect()
    }
}

fn binary(name: &str) -> Result<&'static str> {
    let known = BINARIES.into_iter().find(|binary| *binary == name);
    known.with_context(|| format!("--only {name:?}: the binaries are {}", BINARIES.join(", ")))
}
