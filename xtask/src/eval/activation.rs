//! Which skill the model calls: the cases in `evals/activation`.
//!
//! Claude Code evaluates only plugins, so the skills and hooks become one.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use octet_host::{Host, headless};
use serde_json::{Value, json};

use super::{Case, Options, installed};
use crate::build::{self, output_of};

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.host == Host::Claude,
        "Codex has no such runner; behaviour and attic run on both hosts"
    );
    let folder = tempfile::tempdir()?;
    let (plugin, result) = (folder.path().join("plugin"), folder.path().join("result.json"));
    let cases = assemble(&plugin)?;
    options.confirm(&format!("up to {} short sessions", cases * options.runs))?;

    let mut eval = Command::new(headless::program(Host::Claude));
    eval.args(["plugin", "eval"])
        .arg(&plugin)
        .arg("--json")
        .arg(&result)
        .current_dir(folder.path());
    eval.args([
        "--trust-plugin",
        "--no-publish",
        "--ablation",
        "none",
        "--runs",
        &options.runs.to_string(),
    ]);
    for (flag, value) in [("--case", &options.case), ("--model", &options.model)] {
        eval.args(value.iter().flat_map(|value| [flag, value]));
    }
    eval.stdin(Stdio::null()).stdout(std::io::stderr());
    let status = eval.status().context("cannot start claude")?;
    let result: Value = serde_json::from_str(
        &fs_err::read_to_string(result).context("claude plugin eval left no result")?,
    )?;
    options.report(&Vec::from_iter(items(&result["cases"]).map(grade)))?;
    ensure!(status.success(), "claude plugin eval did not run every case");
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A run that ended in an error fails, although a model that did nothing passes a negative case.
fn grade(case: &Value) -> Case {
    let failure = |run: &Value| {
        let grader = items(&run["graders"]).find(|grader| grader["passed"] != true);
        let error = Some(&run["error"]).filter(|error| !error.is_null()).map(Value::to_string);
        error.or(grader.map(|grader| format!("failed {}", grader["name"])))
    };
    Case {
        name: case["name"].as_str().unwrap_or_default().into(),
        failures: items(&case["arms"]["with"]).map(failure).collect(),
    }
}

/// Returns the number of cases.
fn assemble(plugin: &Path) -> Result<usize> {
    let mut setup = Command::new(installed("octet")?);
    setup.args(["install", "--host", "claude", "--only", "attic-store", "--no-permissions"]);
    output_of(setup.env("CLAUDE_CONFIG_DIR", plugin).env("OCTET_HOME", plugin.join("octet")))?;
    let write = |path: &str, bytes: &[u8]| octet_common::files::replace(&plugin.join(path), bytes);
    write("hooks/hooks.json", &fs_err::read(plugin.join("settings.json"))?)?;
    fs_err::remove_file(plugin.join("settings.json"))?;
    write(".claude-plugin/plugin.json", json!({"name": "octet-skills"}).to_string().as_bytes())?;
    let mut cases = 0;
    for case in fs_err::read_dir(build::root().join("evals/activation"))? {
        let case = case?;
        write(
            &format!("evals/{}/case.yaml", case.file_name().display()),
            &fs_err::read(case.path().join("case.yaml"))?,
        )?;
        cases += 1;
    }
    Ok(cases)
}
