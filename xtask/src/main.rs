//! `cargo xtask`: the chores that need a checkout, a module each.
//!
//! [`build`] makes the release binaries that the others install, test, time or pack.

mod backtest;
mod bench;
mod build;
mod cross;
mod demo;
mod dist;
mod eval;
mod holdout;
mod install;
mod layout;
mod platform;
mod prices;
mod prove;
mod test;
#[cfg(test)]
mod tidy;

use std::process::ExitCode;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Command, Program};
use octet_common::Home;

/// A chore's function, and what it was given.
type Chore = (fn(&Arguments) -> Result<()>, Arguments);

const COMMANDS: &[Command<Chore>] = &[
    Command::new("demo", "Show each binary at work on a made-up week, in a throwaway home", |it| {
        chore(|_| demo::run(), it)
    }),
    Command::new(
        "install",
        "Build Octet and register its hooks with Claude Code and Codex",
        |it| chore(install::install, it),
    )
    .flags(&[install::flags::TARGETS, install::flags::INSTALL]),
    Command::new("uninstall", "Undo that, and keep your notes and settings", |it| {
        chore(install::uninstall, it)
    })
    .flags(&[install::flags::TARGETS]),
    Command::new("build", "Build the release binaries and print their folder", |it| {
        chore(|_| build::run(), it)
    }),
    Command::new("dist", dist::ABOUT, |it| chore(dist::run, it)).flags(&[dist::FLAGS]),
    Command::new("cross", cross::ABOUT, |it| chore(cross::run, it))
        .operands("JOB [FILTER]")
        .choices(&["check", "wine", "qemu"]),
    Command::new("test", test::ABOUT, |it| chore(test::run, it))
        .operands("[FILTER]")
        .flags(&[test::FLAGS]),
    Command::new("bench", bench::ABOUT, |it| chore(bench::run, it))
        .operands("[PART]")
        .choices(bench::PARTS)
        .flags(&[bench::FLAGS]),
    Command::new("layout", layout::ABOUT, |it| chore(|_| layout::run(), it)),
    Command::new("prove", prove::ABOUT, |it| chore(prove::run, it))
        .operands("[TRANSCRIPT]")
        .flags(&[prove::FLAGS]),
    Command::new("holdout", holdout::ABOUT, |it| chore(holdout::run, it))
        .operands("FOLDER")
        .flags(&[holdout::FLAGS]),
    Command::new("backtest", backtest::ABOUT, |it| chore(backtest::run, it)).operands("[FOLDER]"),
    Command::new("prices", prices::ABOUT, |it| chore(prices::run, it)).operands("FILE"),
    Command::new("eval", eval::ABOUT, |it| chore(eval::run, it))
        .operands("SUITE")
        .choices(&["activation", "behaviour", "attic"])
        .flags(&[eval::FLAGS]),
];

const PROGRAM: Program<Chore> = Program {
    name: "cargo xtask",
    about: "The chores that need a checkout.",
    commands: COMMANDS,
    notes: "A FILTER picks the tests with that in their name.",
    examples: &[],
    failure: 1,
    hook: None,
    run: |_: Home, (run, arguments)| run(&arguments).map(|()| cli::SUCCESS),
};

fn chore(run: fn(&Arguments) -> Result<()>, arguments: &Arguments) -> Result<Chore> {
    Ok((run, arguments.clone()))
}

fn main() -> ExitCode {
    cli::main(&PROGRAM).into()
}
