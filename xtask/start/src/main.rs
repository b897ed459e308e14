//! What `cargo xtask` starts. A plain `install` or `build` is done here, which spares a first
//! install the half minute that the other chores take to compile. All else goes on to `xtask`.

#[allow(dead_code)]
#[path = "../../src/build.rs"]
mod build;

use std::{env, process::Command};

use anyhow::Result;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    build::hand_over(match &arguments[..] {
        [only] if only == "build" => return build::run(),
        [only] if only == "install" => Command::new(build::release()?.join("octet")),
        _ => build::cargo_run("xtask")?,
    })
}
