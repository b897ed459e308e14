//! `cargo xtask cross`: builds for the other platforms, from Linux on x86-64.
//!
//! A check needs only [`Rust`] with every standard library. A build also needs Zig, which links for
//! macOS and comes from PyPI, and Debian's compilers: see docs/contributing.md.

mod emulate;
mod rust;

use std::{path::PathBuf, process::Command};

use anyhow::{Context, Result, bail};
use octet_cli::Arguments;
use octet_common::process;

use self::rust::Rust;
use crate::{
    build,
    platform::{self, LINUX_ARM, LINUX_X64, Platform},
    test::steps::run_to_end,
};

pub const ABOUT: &str =
    "Check that every platform compiles, or run the tests that need no host under an emulator";

const ZIG: [&str; 2] = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1"];
/// Each with the Debian package that has it.
const TOOLS: [(&str, &str); 2] = [
    ("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32"),
    ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
];

pub fn run(arguments: &Arguments) -> Result<()> {
    let filter = arguments.operands.get(1).map(String::as_str);
    match arguments.operands[0].as_str() {
        "check" => check(&Rust::fetch()?),
        "wine" => emulate::wine(&Toolchain::fetch()?, filter),
        "qemu" => emulate::qemu(&Toolchain::fetch()?, filter),
        other => bail!("cross takes check, wine or qemu, and not {other:?}"),
    }
}

fn check(rust: &Rust) -> Result<()> {
    for platform in other_platforms() {
        eprintln!("==> Checking {}", platform.triple);
        let mut check = rust.command(rust.cargo(), platform, "check")?;
        check.arg("--quiet").args(build::selection()?);
        // A check links nothing, so the C of SQLite, zstd and BLAKE3 need not be compiled.
        check.env("TARGET_CC", "true").env("TARGET_AR", "true");
        run_to_end(platform.triple, check)?;
    }
    Ok(())
}

fn other_platforms() -> impl Iterator<Item = Platform> {
    platform::ALL.into_iter().filter(|platform| *platform != LINUX_X64)
}

/// Where the tools are fetched to.
fn folder() -> PathBuf {
    build::target_dir().join("cross")
}

/// Apart from the usual one, whose files may be another Rust's.
fn target_dir() -> PathBuf {
    folder().join("target")
}

/// Returns the path of `program`, which the packages bring.
fn fetch_from_conda(name: &str, program: &str, packages: &[String]) -> Result<PathBuf> {
    let folder = folder().join(name);
    let program = folder.join("bin").join(program);
    if !program.exists() {
        eprintln!("Fetching {name} into {}", folder.display());
        let mut create = Command::new("micromamba");
        create.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]);
        create.arg(&folder).args(packages);
        run_to_end("micromamba", create)?;
    }
    Ok(program)
}

/// All that it takes to build and link for every platform.
pub struct Toolchain {
    rust: Rust,
}

impl Toolchain {
    /// Fetches what is not there yet.
    pub fn fetch() -> Result<Toolchain> {
        let rust = Rust::fetch()?;
        for (tool, package) in TOOLS {
            process::on_path(tool)
                .with_context(|| format!("{tool} is missing; Debian has it in {package}"))?;
        }
        let zig = folder().join("zig");
        if !zig.join("bin/cargo-zigbuild").exists() {
            let mut venv = Command::new("python3");
            venv.args(["-m", "venv"]).arg(&zig);
            run_to_end("python3 -m venv", venv)?;
            let mut pip = Command::new(zig.join("bin/pip"));
            pip.args(["install", "--quiet"]).args(ZIG);
            run_to_end("pip", pip)?;
        }
        Ok(Toolchain { rust })
    }

    /// Builds all that users install, and returns its folder.
    pub fn release(&self, platform: Platform) -> Result<PathBuf> {
        eprintln!("==> Building {}", platform.triple);
        let mut build = self.cargo(platform, "build")?;
        build.arg("--release").args(build::selection()?);
        run_to_end(platform.triple, build)?;
        Ok(target_dir().join(platform.triple).join("release"))
    }

    fn cargo(&self, platform: Platform, subcommand: &str) -> Result<Command> {
        if platform.os == "darwin" {
            let zigbuild = folder().join("zig/bin/cargo-zigbuild");
            let mut cargo = self.rust.command(zigbuild, platform, subcommand)?;
            cargo.env("MACOSX_DEPLOYMENT_TARGET", "11.0");
            return Ok(cargo);
        }
        let mut cargo = self.rust.command(self.rust.cargo(), platform, subcommand)?;
        if platform == LINUX_ARM {
            let flags = [&build::STATIC.map(String::from)[..], &build::layout()].concat();
            cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
            cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        }
        Ok(cargo)
    }
}
