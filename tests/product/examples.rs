//! Every `sh` and `console` block of the manual, and the examples of every `--help`, on a made-up week.
//!
//! A `shell` block needs a checkout, a host or an account, and is left to other tests.

use octet_tests::{BINARIES, Sandbox, fixture::sample, manual};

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

/// Leaves the marks that `/hooks` in Codex would, without their hashes.
fn trust_the_hooks(sandbox: &Sandbox) {
    let file: serde_json::Value = serde_json::from_str(&sandbox.read(".codex/hooks.json")).unwrap();
    let mut config = sandbox.read(".codex/config.toml");
    for (event, groups) in file["hooks"].as_object().unwrap() {
        for group in 0..groups.as_array().unwrap().len() {
            config += &format!("[hooks.state.\"hooks.json:{}:{group}:0\"]\n", event.to_lowercase());
        }
    }
    sandbox.write(".codex/config.toml", config);
}

#[track_caller]
fn run(source: &str, script: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude,codex"]).success();
    trust_the_hooks(&sandbox);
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
    let output = shell.env("PATH", path).env("COLUMNS", "100").output();
    assert!(output.code == 0, "in {source}: {output}");
    assert!(
        !sandbox.octet_home().join("errors.log").exists(),
        "in {source}: {}",
        sandbox.read(".octet/errors.log")
    );
    output.stdout.replace(&sandbox.home().display().to_string(), "~")
}

#[test]
fn the_manuals_examples_run_with_jq() {
    let blocks = manual::blocks("sh");
    assert!(blocks.len() >= 15, "only {} examples were found", blocks.len());
    for (page, script) in blocks {
        run(&page.display().to_string(), &script);
    }
}

#[test]
fn the_manuals_output_is_real_with_jq() {
    let blocks = manual::blocks("console");
    assert!(blocks.len() >= 15, "only {} outputs were found", blocks.len());
    for (page, block) in blocks {
        let (commands, shown): (Vec<_>, Vec<_>) =
            block.lines().partition(|line| line.starts_with("$ "));
        let script =
            String::from_iter(commands.iter().map(|line| format!("{} 2>&1 || true\n", &line[2..])));
        manual::assert_shows(&page, &shown.join("\n"), &run(&page.display().to_string(), &script));
    }
}

#[test]
fn the_examples_of_every_help_run_with_jq() {
    for program in BINARIES.iter().copied().chain(["octet"]) {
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
    for program in BINARIES.iter().copied().chain(["octet"]) {
        let output = Sandbox::new().run(octet_tests::release_bin(program), ["frob"]).output();
        assert!(
            output.code != 0 && output.code != 2 && output.stderr.matches("frob").count() == 1,
            "{output}"
        );
    }
}
