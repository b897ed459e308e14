//! The real `octet`, with stand-ins for the binaries that it copies.

mod compaction;
mod config;
mod files;
#[cfg(target_os = "linux")]
mod kills;
#[cfg(unix)]
mod links;
mod options;
mod skills;
mod status_line;
mod undo;

use std::{
    collections::BTreeMap,
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
};

use octet_tests::{Output, Run, Sandbox};
use serde_json::Value;
use tempfile::TempDir;

const SETTINGS: &str = ".claude/settings.json";
const CODEX_HOOKS: &str = ".codex/hooks.json";

/// A home, and an unpacked release to install into it.
struct Bench {
    sandbox: Sandbox,
    release: TempDir,
    /// The real installer's name in the release.
    program: &'static str,
}

impl Bench {
    fn new() -> Bench {
        let release = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let bench = Bench { sandbox: Sandbox::new(), release, program: "octet" };
        // A copy could still be open for writing in another test's child, and then cannot start.
        fs_err::hard_link(env!("CARGO_BIN_EXE_octet"), bench.released("octet")).unwrap();
        bench.with("saturation-check").with("read-dedup")
    }

    /// Adds a stand-in for one more binary.
    fn with(self, name: &str) -> Bench {
        fs_err::write(self.released(name), name).unwrap();
        self
    }

    fn released(&self, name: &str) -> PathBuf {
        self.release.path().join(format!("{name}{EXE_SUFFIX}"))
    }

    fn installer(&self) -> PathBuf {
        self.released(self.program)
    }

    fn run(&self, line: &str) -> Run {
        // No PATH, so that no host of this machine is found on it.
        self.sandbox.run(self.installer(), line.split(' ')).env("PATH", "")
    }

    #[track_caller]
    fn ok(&self, line: &str) -> Output {
        self.run(line).output().success()
    }

    #[track_caller]
    fn json(&self, path: &str) -> Value {
        serde_json::from_str(self.sandbox.read(path).trim_start_matches('\u{feff}')).unwrap()
    }

    /// Every file and folder in the home, but for Octet's backups.
    fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        fn walk(path: &Path, found: &mut BTreeMap<PathBuf, Option<Vec<u8>>>) {
            if !path.ends_with(".octet") {
                found.insert(path.to_owned(), fs_err::read(path).ok());
            }
            let entries = fs_err::read_dir(path).into_iter().flatten().map(|it| it.unwrap().path());
            entries.filter(|path| !path.ends_with("backups")).for_each(|path| walk(&path, found));
        }
        let mut found = BTreeMap::new();
        walk(&self.sandbox.home(), &mut found);
        found
    }
}

fn set_read_only(path: &Path, is_read_only: bool) {
    let mut mode = path.metadata().unwrap().permissions();
    mode.set_readonly(is_read_only);
    fs_err::set_permissions(path, mode).unwrap();
}
