//! A run that is killed at any point can be repeated.

use std::{collections::BTreeMap, path::PathBuf};

use octet_tests::kills::at_every_change;

use crate::{Bench, undo};

/// With a small stand-in for the installer's own copies too, since it is installed many times.
fn bench() -> Bench {
    let bench = Bench::new().with("compact-queue").with("compact-queue-sidecar");
    fs_err::rename(bench.released("octet"), bench.released("installer")).unwrap();
    Bench { program: "installer", ..bench.with("octet") }
}

impl Bench {
    /// The paths that are not as in an earlier [`Bench::tree`].
    fn differences(&self, earlier: &BTreeMap<PathBuf, Option<Vec<u8>>>) -> Vec<String> {
        let now = self.tree();
        let paths = now.keys().chain(earlier.keys());
        let changed = paths.filter(|path| now.get(*path) != earlier.get(*path));
        changed.map(|path| path.display().to_string()).collect()
    }
}

#[test]
fn strace_kills_an_uninstall_and_a_second_finishes_it() {
    let bench = undo::tuned(bench());
    let install = || {
        bench.ok("install");
        bench.sandbox.write(".octet/prompts/a.txt", "a prompt");
    };
    install();
    bench.ok("uninstall");
    undo::assert_original(&bench);
    let clean = bench.tree();

    let prepare = || {
        let _ = fs_err::remove_dir_all(bench.sandbox.octet_home());
        undo::tune_both_hosts(&bench);
        install();
    };
    at_every_change(&bench.sandbox, &bench.installer(), &["uninstall"], prepare, |point| {
        bench.ok("uninstall");
        assert_eq!(bench.differences(&clean), [""; 0], "killed at {point}");
    });
}

#[test]
fn strace_kills_an_install_which_can_be_repeated_or_uninstalled() {
    let bench = bench();
    let (clean, line) = (bench.tree(), "install --host claude,codex");
    let mut is_repeated = false;
    let prepare = || drop(fs_err::remove_dir_all(bench.sandbox.octet_home()));
    let arguments = Vec::from_iter(line.split(' '));
    at_every_change(&bench.sandbox, &bench.installer(), &arguments, prepare, |point| {
        is_repeated = !is_repeated;
        if is_repeated {
            bench.ok(line);
            assert!(bench.ok(line).stdout.contains("up to date"), "killed at {point}");
        }
        bench.ok("uninstall");
        assert_eq!(bench.differences(&clean), [""; 0], "killed at {point}");
    });
}
