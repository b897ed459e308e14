//! `cargo xtask cross`: builds for the other platforms, from Linux on x86-64.
//!
//! Rust with every standard library comes from conda-forge, and Zig, which links for macOS, from PyPI.
//! Debian's packages bring the rest: see docs/contributing.md.

mod emulate;

use std::{env, path::PathBuf, process::Command};

use anyhow::{Context, Result, bail, ensure};
use octet_cli::Arguments;
use octet_common::process;

use crate::{
    build,
    platform::{self, LINUX_ARM, LINUX_X64, Platform, WINDOWS},
    test::run_to_end,
};

pub const ABOUT: &str =
    "Check that every platform compiles, or run the tests that need no host under an emulator";

const RUST: &str = "1.94.0";
const ZIG: [&str; 2] = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1"];
/// Each with the Debian package that has it.
const TOOLS: [(&str, &str); 2] = [
    ("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32"),
    ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
];

pub fn run(arguments: &Arguments) -> Result<()> {
    let filter = arguments.operands.get(1).map(String::as_str);
    match arguments.operands[0].as_str() {
        "check" => check(&Toolchain::fetch()?),
        "wine" => emulate::wine(&Toolchain::fetch()?, filter),
        "qemu" => emulate::qemu(&Toolchain::fetch()?, filter),
        other => bail!("cross takes check, wine or qemu, and not {other:?}"),
    }
}

fn check(toolchain: &Toolchain) -> Result<()> {
    for platform in platform::ALL.into_iter().filter(|it| *it != LINUX_X64) {
        eprintln!("==> Checking {}", platform.triple);
        let mut check = toolchain.cargo(platform, "check")?;
        check.arg("--quiet").args(build::selection()?);
        run_to_end(platform.triple, check)?;
    }
    Ok(())
}

pub struct Toolchain {
    folder: PathBuf,
}

impl Toolchain {
    /// Fetches it into `target/cross`, unless it is there already.
    pub fn fetch() -> Result<Toolchain> {
        ensure!(
            Platform::here()? == LINUX_X64,
            "building for other platforms needs Linux on x86-64"
        );
        for (tool, package) in TOOLS {
            process::on_path(tool)
                .with_context(|| format!("{tool} is missing; Debian has it in {package}"))?;
        }
        let toolchain = Toolchain { folder: build::target_dir().join("cross") };
        // There is no prebuilt standard library for Windows, so that one is built from its source.
        let libraries = platform::ALL
            .iter()
            .filter(|it| **it != WINDOWS)
            .map(|it| format!("rust-std-{}", it.triple));
        let packages = ["rust", "rust-src"].map(String::from).into_iter().chain(libraries);
        let packages = packages.map(|name| format!("{name}={RUST}"));
        toolchain.fetch_from_conda(
            "rust",
            "cargo",
            ["--no-deps".into()].into_iter().chain(packages),
        )?;

        let zig = toolchain.folder.join("zig");
        if !zig.join("bin/cargo-zigbuild").exists() {
            let mut venv = Command::new("python3");
            venv.args(["-m", "venv"]).arg(&zig);
            run_to_end("python3 -m venv", venv)?;
            let mut pip = Command::new(zig.join("bin/pip"));
            pip.args(["install", "--quiet"]).args(ZIG);
            run_to_end("pip", pip)?;
        }
        Ok(toolchain)
    }

    /// Returns the path of `program`, which the packages bring.
    fn fetch_from_conda(
        &self,
        name: &str,
        program: &str,
        packages: impl Iterator<Item = String>,
    ) -> Result<PathBuf> {
        let folder = self.folder.join(name);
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

    /// Builds all that users install, and returns its folder.
    pub fn release(&self, platform: Platform) -> Result<PathBuf> {
        eprintln!("==> Building {}", platform.triple);
        let mut build = self.cargo(platform, "build")?;
        build.arg("--release").args(build::selection()?);
        run_to_end(platform.triple, build)?;
        Ok(self.target_dir().join(platform.triple).join("release"))
    }

    /// Apart from the usual one, whose files are another Rust's.
    fn target_dir(&self) -> PathBuf {
        self.folder.join("target")
    }

    fn cargo(&self, platform: Platform, subcommand: &str) -> Result<Command> {
        let is_apple = platform.os == "darwin";
        let (rust, zig) = (self.folder.join("rust/bin"), self.folder.join("zig/bin"));
        let mut cargo =
            Command::new(if is_apple { zig.join("cargo-zigbuild") } else { rust.join("cargo") });
        cargo.current_dir(build::root()).args([
            subcommand,
            "--locked",
            "--target",
            platform.triple,
        ]);
        cargo
            .env("CARGO", rust.join("cargo"))
            .env("RUSTC", rust.join("rustc"))
            .env("CARGO_TARGET_DIR", self.target_dir());
        cargo.env("PATH", env::join_paths([rust, zig].into_iter().chain(process::search_path()))?);
        // The cargo that started us has pointed this at its own Rust's libraries.
        cargo.env_remove("LD_LIBRARY_PATH");

        match platform {
            WINDOWS => cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=std,panic_abort"),
            LINUX_ARM => cargo
                .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc")
                .env(
                    "CARGO_ENCODED_RUSTFLAGS",
                    [&build::STATIC.map(String::from)[..], &[build::layout()]]
                        .concat()
                        .join("\x1f"),
                ),
            _ => cargo.env("MACOSX_DEPLOYMENT_TARGET", "11.0"),
        };
        Ok(cargo)
    }
}
