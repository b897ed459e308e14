//! What `cargo xtask` starts. A plain `install` or `build` is done here, which spares a first
//! install the half minute that the other chores take to compile. All else goes on to `xtask`.

#[allow(dead_code)]
#[path = "../../src/build.rs"]
mod build;

use std::{env, process::Command};

use anyhow::{Context, Result, ensure};

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    build::hand_over(match &arguments[..] {
        [only] if only == "build" => return build::run(),
        [only] if only == "install" => Command::new(build::release()?.join("octet")),
        _ => xtask()?,
    })
}

/// It runs in the user's folder, which is what a relative path or `--scope project` means.
fn xtask() -> Result<Command> {
    // These select the features of `cargo test --workspace`, so the libraries are built only once.
    let mut cargo = build::cargo();
    cargo.args(["build", "--quiet", "--workspace", "--examples", "--bin", "xtask"]);
    ensure!(cargo.status().context("cannot start cargo")?.success(), "xtask does not build");
    Ok(Command::new(build::target_dir().join("debug").join("xtask")))
}
