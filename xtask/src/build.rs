//! The release build, tuned so that a hook starts as fast as an empty program.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn run() -> Result<()> {
    println!("{}", release()?.display());
    Ok(())
}

/// The top of the checkout.
pub fn root() -> PathBuf {
    let mut above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    above
        .find(|folder| folder.join("hooks.json").is_file())
        .expect("xtask lies in the checkout")
        .to_owned()
}

pub fn target_dir() -> PathBuf {
    let chosen = env::var_os("CARGO_TARGET_DIR").and_then(|dir| std::path::absolute(dir).ok());
    chosen.unwrap_or_else(|| root().join("target"))
}

/// The cargo that started us, in [`root`] and building into [`target_dir`].
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root()).env("CARGO_TARGET_DIR", target_dir());
    cargo
}

/// On Linux, loading shared libraries and relocating would cost more than a hook's own work.
pub const STATIC: [&str; 2] = ["-Ctarget-feature=+crt-static", "-Crelocation-model=static"];

pub fn rustflags() -> Vec<&'static str> {
    if cfg!(target_os = "linux") { STATIC.into() } else { Vec::new() }
}

/// The script names functions, and only this form of a symbol tells a generic one's instances apart.
pub fn layout() -> [String; 3] {
    let script = root().join("xtask/layout.ld");
    [
        "-Csymbol-mangling-version=v0".into(),
        format!("-Clink-arg=-T{}", script.display()),
        // With it, all writable data is one mapping.
        "-Clink-arg=-Wl,-z,norelro".into(),
    ]
}

/// Makes code and constants one mapping.
const ONE_MAPPING: &str = "-Clink-arg=-Wl,--no-rosegment";

/// Builds all [`programs`], and returns their folder.
pub fn release() -> Result<PathBuf> {
    release_with(&[])
}

/// The same, for a profiler. A change of cargo's profile would give the functions other names.
pub fn release_with_symbols() -> Result<PathBuf> {
    release_with(&["-Cstrip=none".into()])
}

fn release_with(more_flags: &[String]) -> Result<PathBuf> {
    let (mut build, mut folder) = (cargo(), target_dir());
    build.args(["build", "--release", "--locked"]).args(selection()?);
    if !rustflags().is_empty() {
        // Without --target the flags would reach procedural macros, which cannot be static.
        let triple = host_triple()?;
        let flags = [&flags()?, more_flags].concat();
        build.args(["--target", &triple]).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        folder.push(triple);
    }
    let status = build.status().context("cannot start cargo")?;
    ensure!(status.success(), "the release build failed");
    folder.push("release");
    Ok(folder)
}

/// All that users install.
pub fn programs() -> Result<Vec<String>> {
    Ok([packages()?, vec!["compact-queue-sidecar".into()]].concat())
}

/// Cargo's arguments for the programs.
pub fn selection() -> Result<Vec<String>> {
    let packages = packages()?.into_iter().map(|name| format!("--package={name}"));
    let programs = programs()?.into_iter();
    Ok(packages.chain(programs.map(|name| format!("--bin={name}"))).collect())
}

/// The packages that the programs are in.
pub fn packages() -> Result<Vec<String>> {
    Ok([binary_packages()?, vec!["octet".into()]].concat())
}

/// A binary's package has the name of its folder.
pub fn binary_packages() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs_err::read_dir(root().join("crates"))? {
        let entry = entry?;
        if entry.path().join("src/main.rs").exists() {
            names.push(entry.file_name().display().to_string());
        }
    }
    Ok(names)
}

/// Builds a package quickly and runs it in the user's folder, which is what `--scope project` means.
pub fn cargo_run(package: &str) -> Result<Command> {
    let mut cargo = cargo();
    cargo.args(["run", "--quiet", "--locked", "--package", package, "--manifest-path"]);
    cargo.arg(root().join("Cargo.toml")).arg("--").current_dir(env::current_dir()?);
    Ok(cargo)
}

/// Gives a program this process's command line, and ends as it does.
pub fn hand_over(mut next: Command) -> Result<()> {
    let status = next.args(env::args_os().skip(1)).status();
    let status = status.with_context(|| format!("cannot start {:?}", next.get_program()))?;
    std::process::exit(status.code().unwrap_or(1))
}

/// Runs a program that has to succeed, and returns what it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub fn host_triple() -> Result<String> {
    let text = output_of(cargo().arg("-vV"))?;
    let triple = text.lines().find_map(|line| line.strip_prefix("host: "));
    Ok(triple.context("`cargo -vV` names no host")?.to_owned())
}

/// Our flags and then the user's, so that theirs win.
fn flags() -> Result<Vec<String>> {
    let mut flags: Vec<_> = rustflags().into_iter().map(str::to_owned).collect();
    match env::var("CARGO_ENCODED_RUSTFLAGS") {
        Ok(theirs) => flags.extend(theirs.split_terminator('\x1f').map(str::to_owned)),
        Err(_) => flags.extend(
            env::var("RUSTFLAGS").unwrap_or_default().split_whitespace().map(str::to_owned),
        ),
    }
    // GNU ld and lld take the script; gold and mold do not. Older versions of GNU ld refuse the second.
    for wanted in [layout().to_vec(), vec![ONE_MAPPING.into()]] {
        if probe("empty").0.args(&flags).args(&wanted).output()?.status.success() {
            flags.extend(wanted);
        }
    }
    Ok(flags)
}

/// The command that builds one of `xtask/probes` as a plain release program, and that program.
pub fn probe(name: &str) -> (Command, PathBuf) {
    let program = target_dir().join(name).with_extension(env::consts::EXE_EXTENSION);
    let tuning = ["opt-level=3", "lto", "codegen-units=1", "panic=abort", "strip=symbols"];
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.arg(root().join(format!("xtask/probes/{name}.rs"))).arg("-o").arg(&program);
    rustc.arg("--edition=2024").args(tuning.map(|flag| format!("-C{flag}")));
    (rustc, program)
}
