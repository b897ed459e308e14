//! What lands on disk: the cases in `evals/behaviour.json`, each in an empty project.
//!
//! They are ordinary headless sessions, since on Linux `claude plugin eval` lets no command write its project.

use anyhow::{Result, ensure};
use octet_host::headless::{self, Access, Start};
use serde_json::Value;

use super::{Case, Options, installed};

pub fn run(options: &Options) -> Result<()> {
    installed("attic-store")?;
    let mut cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../evals/behaviour.json"))?;
    cases.retain(|case| options.case.as_ref().is_none_or(|name| case["name"] == *name));
    options.confirm(&format!("{} short sessions", cases.len() * options.runs))?;
    let grade = |case: &Value| Case {
        name: case["name"].as_str().unwrap_or_default().into(),
        failures: (0..options.runs)
            .map(|_| attempt(options, case).err().map(|error| format!("{error:#}")))
            .collect(),
    };
    options.report(&Vec::from_iter(cases.iter().map(grade)))
}

fn attempt(options: &Options, case: &Value) -> Result<()> {
    let project = tempfile::Builder::new().prefix("octet-eval").tempdir()?;
    let mut host =
        headless::command(options.host, options.model.as_deref(), Start::Fresh, Access::Project);
    host.current_dir(project.path());
    headless::ask(options.host, host, case["prompt"].as_str().unwrap_or_default())?;
    for (key, is_wanted) in [("has", true), ("lacks", false)] {
        for (file, text) in case[key].as_object().into_iter().flatten() {
            let stored = fs_err::read_to_string(project.path().join(".attic").join(file))
                .unwrap_or_default();
            let is_there = stored.contains(text.as_str().unwrap_or_default());
            ensure!(
                is_there == is_wanted,
                ".attic/{file} {} {text}",
                if is_there { "has" } else { "lacks" }
            );
        }
    }
    Ok(())
}
