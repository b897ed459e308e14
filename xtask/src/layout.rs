//! `cargo xtask layout`: writes the list of functions in `layout.ld` from a profile of the usual paths.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::{Context, Result};
use octet_tests::Sandbox;
use octet_tests::usual_paths::{self, Call};
use regex::Regex;

use crate::build;

pub const ABOUT: &str = "Profile the hooks with Valgrind, and link the code that they run together";

const START: &str = "    /* From a profile. */\n";
const END: &str = "    /* End of the profile. */\n";
const TRANSCRIPT_BYTES: u64 = 100_000;

/// It is an offset in its symbol, and so moves with the length of a crate's hash.
static BACK_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("B[0-9a-zA-Z]{1,2}_").expect("it is a pattern"));

/// What Callgrind wrote about one path.
struct Profile {
    /// The program's crate, after which its object file is named.
    program: String,
    text: String,
}

pub fn run() -> Result<()> {
    let sandbox = Sandbox::new();
    usual_paths::install(&sandbox, &build::release_with_symbols()?);
    let mut profiles = Vec::new();
    usual_paths::play(&sandbox, TRANSCRIPT_BYTES, &mut |_, call| {
        profiles.push(profile(&sandbox, call));
    });

    let path = build::root().join("xtask/layout.ld");
    let script = fs_err::read_to_string(&path)?;
    let (before, rest) = script.split_once(START).context("layout.ld has no list")?;
    let (_, after) = rest.split_once(END).context("the list in layout.ld has no end")?;
    fs_err::write(&path, [before, START, &rules(&profiles), END, after].concat())?;
    link_again()
}

fn profile(sandbox: &Sandbox, call: &Call) -> Profile {
    let file = sandbox.temp().join("callgrind.out");
    let valgrind = sandbox
        .run("valgrind", ["--tool=callgrind", "--demangle=no", "--compress-strings=no"])
        .arg(format!("--callgrind-out-file={}", file.display()));
    let run = valgrind.arg(&call.command.program).args(&call.command.args).stdin(&call.input);
    call.check(sandbox, &run.output().success().stdout);
    let program = call.command.program.file_name().unwrap_or_default();
    Profile { program: program.to_string_lossy().replace('-', "_"), text: sandbox.read(file) }
}

/// Cargo does not watch the script, so the programs have to look changed.
fn link_again() -> Result<()> {
    for package in build::binary_packages()? {
        let main = build::root().join("crates").join(package).join("src/main.rs");
        fs_err::OpenOptions::new()
            .append(true)
            .open(main)?
            .file()
            .set_modified(SystemTime::now())?;
    }
    Ok(())
}

/// Each program has a list of its own, since it also holds much that only the others usually run.
fn rules(profiles: &[Profile]) -> String {
    let mut rules = String::new();
    for program in BTreeSet::from_iter(profiles.iter().map(|it| &it.program)) {
        for group in groups(profiles.iter().filter(|it| it.program == *program)) {
            let sections = String::from_iter(group.iter().map(|name| sections(name)));
            rules += &format!("    */{program}-*(\n{sections}    )\n");
        }
    }
    rules
}

/// The two sections that a function may be in. With a wildcard for them, GNU ld takes a minute.
fn sections(name: &str) -> String {
    format!("      .text.{name} .text.unlikely.{name}\n")
}

/// The functions that the same paths run. Those that most paths run come last, beside glibc.
fn groups<'a>(profiles: impl Iterator<Item = &'a Profile>) -> Vec<Vec<String>> {
    let mut paths_of: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    for (path, profile) in profiles.enumerate() {
        for name in profile.text.lines().filter_map(|line| pattern(line.strip_prefix("fn=")?)) {
            paths_of.entry(name).or_default().insert(path);
        }
    }
    let mut groups: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (name, paths) in paths_of {
        groups.entry((paths.len(), paths)).or_default().push(name);
    }
    groups.into_values().collect()
}

/// A Rust function's symbol without what changes from one build to the next.
fn pattern(symbol: &str) -> Option<String> {
    // A crate's hash stands between `Cs` and `_`.
    let name = symbol.strip_prefix("_R")?.split(['.', '\'']).next()?;
    let parts = name.split("Cs").enumerate().map(|(index, part)| match part.split_once('_') {
        Some((_hash, rest)) if index > 0 => format!("*_{rest}"),
        _ => part.to_owned(),
    });
    let name = Vec::from_iter(parts).join("Cs");
    let name = BACK_REFERENCE.replace_all(&name, "B*_");
    Some(format!("_R{}*", without_copier(&name)))
}

/// A generic function's symbol ends with the crate that has made this copy of it. Equal copies are
/// merged, and any of them may be the one that is kept.
fn without_copier(name: &str) -> &str {
    let is_one_name = |rest: &str| {
        let letters = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        rest[..rest.len() - letters.len()].parse() == Ok(letters.len())
    };
    match name.rsplit_once("Cs*_") {
        Some((function, copier)) if is_one_name(copier) => function,
        _ => name.strip_suffix("B*_").unwrap_or(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_copy_of_a_generic_function_has_the_same_pattern() {
        for copier in ["Cs5gkY_12octet_common", "CsjrH_3std", "B7_"] {
            let symbol = format!("_RNvMs4_NtCslNY_5alloc7raw_vec4grow{copier}");
            assert_eq!(pattern(&symbol).unwrap(), "_RNvMs4_NtCs*_5alloc7raw_vec4grow*");
        }
    }

    #[test]
    fn rules_have_no_hashes_and_end_with_what_most_paths_run() {
        let shared = "fn=_RNvNtCsjrHSEGnQ3l9_3std3env7args_os.22'2\nfn=malloc\n";
        let own = "fn=_RNvCs7614a437bd8_4hookB1u_3run\nfn=_RNvCs14a437bd8_4hookBZ_3run\n";
        let profiles = [format!("{shared}{own}"), shared.into()]
            .map(|text| Profile { program: "hook".into(), text });
        let [own, shared] = ["_RNvCs*_4hookB*_3run*", "_RNvNtCs*_3std3env7args_os*"].map(sections);
        assert_eq!(
            rules(&profiles),
            format!("    */hook-*(\n{own}    )\n    */hook-*(\n{shared}    )\n")
        );
    }
}
