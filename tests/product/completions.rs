//! The completions, with Tab pressed in real shells.

use octet_tests::{Sandbox, Window};

fn check(shell: &str, load: &str) {
    let sandbox = Sandbox::new();
    sandbox.install(&[]).success();
    sandbox.write("project/some-note.md", "");
    sandbox.write(".zshrc", "");
    let mut command = sandbox.command(shell);
    command.env(
        "PATH",
        format!(
            "{}:/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin",
            sandbox.octet_home().join("bin").display()
        ),
    );
    let window = Window::open(&sandbox, &command, 200);
    window.keys(&[&format!("{load} && echo LOADED | tr A-Z a-z"), "Enter"]);
    window.wait_for("loaded");
    for (typed, completed) in [
        ("usage-checkup cau", "ses"),
        ("usage-checkup report --by bra", "nch"),
        ("attic-store recall --no-fr", "eshness"),
        ("attic-store stash --type fai", "led-approach"),
        ("saturation-check json --host cod", "ex"),
        ("octet doc", "tor"),
        ("octet config set read-dedup.mi", "n_bytes"),
        ("nap-note save some-n", "ote.md"),
    ] {
        window.keys(&["C-u", typed, "Tab"]);
        window.wait_for(&format!("{typed}{completed}"));
    }
}

#[test]
fn terminal_bash() {
    check("bash", r#"eval "$(octet completions bash)""#);
}

#[test]
fn terminal_zsh() {
    check("zsh", r#"eval "$(octet completions zsh)""#);
}

#[test]
fn terminal_fish() {
    check("fish", "octet completions fish | source");
}
