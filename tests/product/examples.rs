//! Every `sh` block of the manual, and the examples of every `--help`, on a made-up week.
//!
//! A `shell` block needs a checkout, a host or an account, and is left to other tests.

use std::path::Path;

use octet_tests::{BINARIES, Sandbox, fixture::sample};

/// Stand-ins for the programs that examples use beside ours.
const PRELUDE: &str = r#"
cargo() { printf 'running 2 tests\nthread panicked at src/lib.rs\n'; }
claude() { :; }
tmux() { sh -c "$(echo "$4" | sed 's/^#(//; s/)$//; s/#{q:pane_current_path}/./')" | grep .; }
git init --quiet
mkdir -p src ~/.claude-work/projects
echo 'fn login() {}' > src/auth.rs
git add src
attic-store stash --slug login --body "See src/auth.rs" > /dev/null
"#;

#[track_caller]
fn run(source: &str, script: &str) {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude,codex"]).success();
    let week = sample::week(&sandbox);
    sample::join_as_the_mod(&sandbox, &week.busy);
    let script = script.replace(
        "--session 7f3a91c2",
        &format!("--session {}", &octet_tests::fixture::Log::id(&week.busy)[..8]),
    );
    let path = format!(
        "{}:/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin",
        sandbox.octet_home().join("bin").display()
    );
    let shell = sandbox.run("bash", ["-e", "-o", "pipefail", "-c", &format!("{PRELUDE}{script}")]);
    let output = shell.env("PATH", path).output();
    assert!(output.code == 0, "in {source}: {output}");
    assert!(
        !sandbox.octet_home().join("errors.log").exists(),
        "in {source}: {}",
        sandbox.read(".octet/errors.log")
    );
}

#[test]
fn the_manuals_examples_run_with_jq() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let pages = fs_err::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in
        pages.chain([root.join("README.md")]).filter(|page| page.extension().unwrap() == "md")
    {
        for block in fs_err::read_to_string(&page).unwrap().split("```sh\n").skip(1) {
            run(&page.display().to_string(), block.split("```").next().unwrap());
            count += 1;
        }
    }
    assert!(count >= 15, "only {count} examples were found");
}

#[test]
fn the_examples_of_every_help_run_with_jq() {
    for program in BINARIES.iter().copied().chain(["octet-setup"]) {
        let help = Sandbox::new()
            .run(octet_tests::release_bin(program), ["--help"])
            .output()
            .success()
            .stdout;
        let examples = help.split_once("\nExamples:\n").unwrap().1.lines();
        // One would never end, and one exits 1 by design.
        let lines = examples.filter(|line| !line.contains("--watch")).map(|line| {
            match line.contains(" check ") {
                true => format!("{line} || test $? = 1\n"),
                false => format!("{line}\n"),
            }
        });
        run(program, &lines.collect::<String>());
    }
}

#[test]
fn a_wrong_command_is_named_once() {
    for program in BINARIES.iter().copied().chain(["octet-setup"]) {
        let output = Sandbox::new().run(octet_tests::release_bin(program), ["frob"]).output();
        assert!(
            output.code != 0 && output.code != 2 && output.stderr.matches("frob").count() == 1,
            "{output}"
        );
    }
}
