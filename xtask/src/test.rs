//! `cargo xtask test`: the lints, the workspace's tests, and the tests of the release build.
//!
//! The order keeps every core busy. The hosts are fetched while the release is built, and all else
//! is compiled while the real-host tests wait for their terminals.

mod from_git;
pub mod hosts;
pub mod steps;
mod suite;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use octet_cli::{Arguments, Flag};
use octet_common::process::on_path;

use self::hosts::Hosts;
use self::steps::{Steps, in_background, together};
use self::suite::Suite;
pub use self::suite::in_namespaces;
use crate::{build, demo, dist};

pub const ABOUT: &str = "Run the lints and all tests. They need npm, and some need chromium, tmux, jq, zsh, fish, strace, bubblewrap or socat. What cannot run is skipped, or fails if CI is set";
pub const FLAGS: &[Flag] = &[
    Flag::switch("product", "Only the tests of the release build that need no host"),
    Flag::switch("hosts", "Only the real-host tests"),
];

/// A program, and the word in the names of the tests that need it.
const TOOLS: [(&str, &str); 9] = [
    ("chromium", "chromium"),
    ("curl", "through_a_pipe"),
    ("tmux", "terminal"),
    ("jq", "with_jq"),
    ("zsh", "zsh"),
    ("fish", "fish"),
    ("strace", "strace"),
    ("bwrap", "bwrap"),
    ("socat", "bwrap"),
];

const ONLY_ON_LINUX: [&str; 4] = ["chromium", "strace", "bwrap", "socat"];

/// The module of the real-host tests that needs [`Packages`].
const PACKAGE_TESTS: &str = "packages";

/// The parts that were asked for.
struct Selection<'a> {
    /// The lints too.
    workspace: bool,
    product: bool,
    hosts: bool,
    filter: Option<&'a str>,
}

struct HostTests {
    hosts: Hosts,
    suite: Suite,
}

/// The ways to install without a checkout, as two folders.
struct Packages {
    dist: PathBuf,
    from_git: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.not_both("product", "hosts")?;
    let (product, hosts) = (!arguments.has("hosts"), !arguments.has("product"));
    let selection =
        Selection { workspace: product && hosts, product, hosts, filter: arguments.operand() };
    let steps = Steps::start();
    let outcome = run_steps(&steps, &selection);
    steps.print_times();

    let missing = outcome?.join(", ");
    let in_ci = octet_common::env("CI").is_some();
    ensure!(missing.is_empty() || !in_ci, "CI may skip nothing, but it lacks {missing}");
    match missing.is_empty() {
        true => eprintln!("All passed."),
        false => eprintln!("SKIPPED the tests that need {missing}. Nothing that ran failed."),
    }
    Ok(())
}

/// Returns the tools for lack of which tests were skipped.
fn run_steps(steps: &Steps, selection: &Selection) -> Result<Vec<&'static str>> {
    let filter = selection.filter;
    if selection.workspace {
        steps.run("Formatting", cargo(&["fmt", "--all", "--check"]))?;
    }
    let (release, host_tests) = together(
        || steps.time("Release build", build::release),
        || if selection.hosts { HostTests::prepare(steps) } else { Ok(None) },
    )?;

    let test_in_hosts = || {
        let Some(host_tests) = &host_tests else { return Ok(()) };
        let mut tests = host_tests.command(&release)?;
        tests.args(filter).args(["--skip", &format!("{PACKAGE_TESTS}::")]);
        steps.run("Real-host tests", tests)
    };
    let needs_packages =
        host_tests.is_some() && filter.is_none_or(|filter| filter.starts_with(PACKAGE_TESTS));
    let ((), packages) = together(test_in_hosts, || {
        if selection.workspace {
            lint(steps)?;
        }
        let packages = needs_packages.then(|| Packages::make(steps, &release)).transpose()?;
        if selection.workspace {
            let build = cargo(&["test", "--workspace", "--quiet", "--no-run"]);
            steps.run("Building the workspace's tests", in_background(build))?;
        }
        Ok(packages)
    })?;

    if selection.workspace {
        let mut tests = cargo(&["test", "--workspace", "--quiet", "--no-fail-fast"]);
        tests.args(filter).arg("--").args(harness_arguments(|tool| tool == "strace"));
        steps.run("Workspace tests", tests)?;
    }
    if selection.product {
        steps.time("Demo", || demo::play(&release))?;
        let suite = steps.time("Building the product's tests", || Suite::build("product"))?;
        let mut tests = suite.command(&release);
        tests.args(filter);
        steps.run("Tests of the release build", tests)?;
    }
    if let (Some(host_tests), Some(packages)) = (&host_tests, packages) {
        let mut tests = host_tests.command(&release)?;
        tests.arg(filter.map_or(format!("{PACKAGE_TESTS}::"), String::from));
        tests.env("OCTET_TEST_DIST", packages.dist).env("OCTET_TEST_FROM_GIT", packages.from_git);
        tests.envs(on_path("node").map(|node| ("OCTET_TEST_NODE", node)));
        steps.run("Tests of the packages", tests)?;
    }

    let lacks_npm = selection.hosts && host_tests.is_none();
    Ok(missing_tools().chain(lacks_npm.then_some("npm")).collect())
}

impl HostTests {
    /// `None` if there is no npm to fetch the hosts with.
    fn prepare(steps: &Steps) -> Result<Option<HostTests>> {
        let Some(hosts) = steps.time("Fetching the hosts", hosts::fetch)? else { return Ok(None) };
        let mut lint = Command::new("node");
        lint.arg(&hosts.linter).current_dir(build::root());
        lint.args(["--deny-warnings", "--deny", "suspicious", "install/mod", "packaging"]);
        steps.run("Linting the mod", lint)?;
        let suite = steps.time("Building the real-host tests", || Suite::build("hosts"))?;
        Ok(Some(HostTests { hosts, suite }))
    }

    fn command(&self, release: &Path) -> Result<Command> {
        let mut tests = self.suite.command(release);
        tests.env("OCTET_TEST_CLAUDE", &self.hosts.claude);
        tests.env("OCTET_TEST_CODEX", &self.hosts.codex);
        tests.env("OCTET_TEST_XTASK", env::current_exe()?);
        Ok(tests)
    }
}

impl Packages {
    fn make(steps: &Steps, release: &Path) -> Result<Packages> {
        let dist = steps.time("Packing", || dist::pack(release))?;
        let from_git = steps.time("cargo install --git", from_git::install)?;
        Ok(Packages { dist, from_git })
    }
}

fn lint(steps: &Steps) -> Result<()> {
    let clippy = |targets: &[&str]| {
        let mut clippy = cargo(&["clippy", "--workspace", "--quiet"]);
        clippy.args(targets).args(["--", "-D", "warnings"]);
        in_background(clippy)
    };
    steps.run("Clippy", clippy(&["--all-targets"]))?;
    // These three are no part of `--all-targets` or of a plain `cargo test`.
    let others = ["--test", "product", "--test", "hosts", "--test", "powershell"];
    steps.run("Clippy on the other tests", clippy(&others))
}

fn missing_tools() -> impl Iterator<Item = &'static str> {
    let is_wanted =
        |tool: &str| cfg!(target_os = "linux") || (cfg!(unix) && !ONLY_ON_LINUX.contains(&tool));
    let tools = TOOLS.into_iter().map(|(tool, _)| tool);
    tools.filter(move |tool| is_wanted(tool) && on_path(tool).is_none())
}

/// The arguments of a test program. They leave out the tests of those tools that it uses and lacks.
fn harness_arguments(uses: impl Fn(&str) -> bool) -> Vec<String> {
    // One more than there are cores, since a test spends part of its time waiting. Many more would
    // slow the hosts down until hooks gave up on them.
    let cores = octet_common::process::cores();
    let threads = format!("--test-threads={}", (cores + 1).min(8));
    let unmet = TOOLS.iter().filter(|(tool, _)| uses(tool) && on_path(tool).is_none());
    unmet.map(|(_, word)| format!("--skip={word}")).chain([threads]).collect()
}

fn cargo(args: &[&str]) -> Command {
    let mut cargo = build::cargo();
    cargo.args(args);
    cargo
}
