//! `cargo xtask eval`: the installed Octet on a real model, through the user's own host and account.

mod activation;
mod attic;
mod behaviour;

use std::{env::consts::EXE_SUFFIX, num::NonZeroUsize, path::PathBuf};

use anyhow::{Result, bail, ensure};
use octet_cli as cli;
use octet_cli::{Arguments, Flag};
use octet_common::{Home, text};
use octet_host::Host;
use serde_json::json;

pub const ABOUT: &str =
    "Paid: check the installed skills on a real model, and exit 1 if a case fails";
pub const FLAGS: &[Flag] = &[
    cli::HOST,
    Flag::text("case", "NAME", "Only this case from evals/"),
    Flag::text("model", "NAME", "The model. Default: the host's own"),
    Flag::text("runs", "N", "How often each case runs. Default: 3"),
    Flag::switch("yes", "Do not ask first"),
    cli::JSON,
];

struct Options {
    host: Host,
    case: Option<String>,
    model: Option<String>,
    runs: usize,
    json: bool,
    yes: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let options = Options {
        host: arguments.value("host")?.unwrap_or_default(),
        case: arguments.value("case")?,
        model: arguments.value("model")?,
        runs: arguments.value("runs")?.map_or(3, NonZeroUsize::get),
        json: arguments.has("json"),
        yes: arguments.has("yes"),
    };
    match arguments.operand() {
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
            cli::print(&octet_cli::table::from_tabbed(rows))?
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
