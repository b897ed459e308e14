//! The flags of `install` and `uninstall`. xtask compiles this file too, to check them before it builds.

use octet_cli::Flag;
use octet_host::Host;

pub const TARGETS: &[Flag] = &[
    Flag::text("host", "A,B", "The hosts to change, by default each one found, else Claude Code")
        .choices(&Host::IDS)
        .repeatable(),
    Flag::text("only", "A,B", "Touch only these binaries").repeatable(),
    Flag::text(
        "scope",
        "SCOPE",
        "Whose settings. By default install takes the user's, and uninstall all that it knows of",
    )
    .choices(&["user", "project"]),
    Flag::switch("dry-run", "Print a diff and write nothing"),
    Flag::switch("verbose", "List every file, hook and rule that is changed"),
];

pub const INSTALL: &[Flag] = &[
    Flag::switch("portable", "Register bare names from PATH, for shared settings"),
    Flag::switch("no-permissions", "Add no allow rules to Claude Code's settings"),
];
