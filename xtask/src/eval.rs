//! `cargo xtask eval`: the installed Octet on a real model, through the user's own host and account.

mod activation;
mod attic;
mod behaviour;

use std::{env::consts::EXE_SUFFIX, path::PathBuf};

use anyhow::{Result, bail, ensure};
use lexopt::prelude::*;
use octet_common::{Home, Host, cli, text};
use serde_json::json;

const HELP: &str = "\
Checks the installed Octet on a real model. It makes paid requests through your own host, and asks first.

Usage: cargo xtask eval activation|behaviour|attic [OPTIONS]

  activation  Whether the model calls the right skill, or none; through `claude plugin eval`
  behaviour   Whether the right things land on disk
  attic       One question about a small project, with and without the answer stashed

Options:
  --host NAME   behaviour, attic: claude (the default) or codex
  --case NAME   activation, behaviour: only this case from evals/
  --model NAME  Default: the host's own
  --runs N      How often each case runs. Default: 3
  --json        Print JSON
  --yes         Do not ask first

It exits 1 if a case fails or ends in an error.";

#[derive(Default)]
struct Options {
    host: Host,
    case: Option<String>,
    model: Option<String>,
    runs: usize,
    json: bool,
    yes: bool,
}

pub fn run(mut args: lexopt::Parser) -> Result<()> {
    let (mut suite, mut options) = (None, Options { runs: 3, ..Options::default() });
    while let Some(arg) = args.next()? {
        match arg {
            Long("host") => options.host = cli::value(&mut args, "--host")?,
            Long("case") => options.case = Some(args.value()?.string()?),
            Long("model") => options.model = Some(args.value()?.string()?),
            Long("runs") => {
                options.runs = cli::value::<std::num::NonZeroUsize>(&mut args, "--runs")?.get()
            }
            Long("json") => options.json = true,
            Long("yes") => options.yes = true,
            Short('h') | Long("help") => return cli::print(HELP),
            Value(value) if suite.is_none() => suite = Some(value.string()?),
            _ => return Err(arg.unexpected().into()),
        }
    }
    match suite.as_deref() {
        Some("activation") => activation::run(&options),
        Some("behaviour") => behaviour::run(&options),
        Some("attic") => attic::run(&options),
        _ => bail!("expected activation, behaviour or attic; see cargo xtask eval --help"),
    }
}

struct Case {
    name: String,
    /// For each run, why it failed.
    failures: Vec<Option<String>>,
}

impl Options {
    /// Fails unless there are cases, and every run of each has passed.
    fn report(&self, cases: &[Case]) -> Result<()> {
        let (mut rows, mut json, mut failed) =
            (vec!["CASE\tPASSED\tFIRST FAILURE".to_owned()], Vec::new(), 0);
        for Case { name, failures } in cases {
            let passed = failures.iter().filter(|it| it.is_none()).count();
            let reason = failures.iter().flatten().next();
            failed += usize::from(passed != self.runs);
            let shown = text::gist(reason.map_or("", String::as_str), 120);
            rows.push(format!("{name}\t{passed} of {}\t{shown}", self.runs));
            json.push(json!({"case": name, "passed": passed, "runs": self.runs, "reason": reason}));
        }
        ensure!(!cases.is_empty(), "no case has run");
        if self.json {
            cli::print_json(&json)?
        } else {
            cli::print(&text::table(rows)?)?
        }
        ensure!(failed == 0, "{failed} of {} cases failed", cases.len());
        Ok(())
    }

    fn confirm(&self, sessions: &str) -> Result<()> {
        cli::confirm(
            &format!("This starts {sessions} in {}, which your account pays for.", self.host),
            self.yes,
        )
    }
}

fn installed(name: &str) -> Result<PathBuf> {
    let program = Home::find()?.bin().join(format!("{name}{EXE_SUFFIX}"));
    ensure!(program.is_file(), "there is no {}; run cargo xtask install first", program.display());
    Ok(program)
}
