//! What `cargo xtask` starts. A plain `install` or `build` is done here, which spares a first
//! install the half minute that the other chores take to compile. All else goes on to `xtask`.

#[allow(dead_code)]
#[path = "../../src/build.rs"]
mod build;

use std::{env, process::Command};

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    let mut next = match &arguments[..] {
        [only] if only == "build" => return build::run(),
        [only] if only == "install" => Command::new(build::release()?.join("octet")),
        _ => xtask()?,
    };
    let status = next.args(arguments).status();
    let status = status.with_context(|| format!("cannot start {:?}", next.get_program()))?;
    std::process::exit(status.code().unwrap_or(1))
}

/// It runs in the user's folder, which is what a relative path or `--scope project` means.
fn xtask() -> Result<Command> {
    let mut cargo = build::cargo();
    let manifest = build::root().join("Cargo.toml");
    cargo.args(["run", "--quiet", "--package", "xtask", "--manifest-path"]).arg(manifest);
    cargo.arg("--").current_dir(env::current_dir()?);
    Ok(cargo)
}
