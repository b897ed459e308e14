//! A Rust that has the standard library of every platform.

use std::{env, path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};
use octet_common::process;

use super::{fetch_from_conda, folder, other_platforms, target_dir};
use crate::{
    build,
    platform::{self, LINUX_X64, Platform, WINDOWS},
};

const VERSION_ON_CONDA: &str = "1.94.0";

pub enum Rust {
    /// The one that runs this program, with the targets that rustup has added to it.
    Rustup,
    /// From conda-forge, for a machine on which rustup can fetch nothing.
    Conda { cargo: PathBuf },
}

impl Rust {
    pub fn fetch() -> Result<Rust> {
        ensure!(
            Platform::here()? == LINUX_X64,
            "building for other platforms needs Linux on x86-64"
        );
        let mut rustup = Command::new("rustup");
        rustup.args(["target", "add"]).args(other_platforms().map(|platform| platform.triple));
        let Err(refusal) = build::output_of(&mut rustup) else { return Ok(Rust::Rustup) };

        // conda-forge has no standard library for Windows, so that one is built from its source.
        let prebuilt = platform::ALL.into_iter().filter(|platform| *platform != WINDOWS);
        let libraries = prebuilt.map(|platform| format!("rust-std-{}", platform.triple));
        let names = ["rust", "rust-src"].map(String::from).into_iter().chain(libraries);
        let mut packages = vec!["--no-deps".to_owned()];
        packages.extend(names.map(|name| format!("{name}={VERSION_ON_CONDA}")));
        let cargo = fetch_from_conda("rust", "cargo", &packages).with_context(|| {
            format!("neither rustup nor micromamba can fetch the other platforms. {refusal}")
        })?;
        Ok(Rust::Conda { cargo })
    }

    pub fn cargo(&self) -> PathBuf {
        match self {
            Rust::Rustup => build::cargo().get_program().into(),
            Rust::Conda { cargo } => cargo.clone(),
        }
    }

    /// A subcommand for one platform. `program` is cargo, or one that stands in for it.
    pub fn command(
        &self,
        program: PathBuf,
        platform: Platform,
        subcommand: &str,
    ) -> Result<Command> {
        let mut command = Command::new(program);
        command.current_dir(build::root());
        command.args([subcommand, "--locked", "--target", platform.triple]);
        command.env("CARGO", self.cargo()).env("CARGO_TARGET_DIR", target_dir());
        let mut tools = vec![folder().join("zig/bin")];
        if let Rust::Conda { cargo } = self {
            tools.insert(0, cargo.with_file_name(""));
            command.env("RUSTC", cargo.with_file_name("rustc"));
            // The cargo that started us has pointed this at its own Rust's libraries.
            command.env_remove("LD_LIBRARY_PATH");
            if platform == WINDOWS {
                command.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=std,panic_abort");
            }
        }
        command.env("PATH", env::join_paths(tools.into_iter().chain(process::search_path()))?);
        Ok(command)
    }
}
