//! A tune that is killed at any point can be repeated, and undone.

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, CodexLog, Log},
    kills::at_every_change,
    release_bin, tree,
};

#[test]
fn strace_kills_a_tune_which_can_be_repeated_and_undone() {
    let sandbox = Sandbox::new();
    for minutes in [1440, 2880] {
        ClaudeLog::new(&sandbox).minutes_ago(minutes).long_session();
        CodexLog::new(&sandbox).minutes_ago(minutes).long_session();
    }
    sandbox.write(".claude/settings.json", "{\"autoCompactWindow\": 900000}");
    let octet = release_bin("octet");
    let ok = |flag| sandbox.run(&octet, ["tune", flag]).output().success();
    let files = || [sandbox.claude_home(), sandbox.codex_home()].map(|it| tree::files(&it));
    let original = files();
    ok("--yes");
    let tuned = files();
    assert!(tuned != original);
    ok("--undo");

    // Each point is met twice: once with an undo after it, and once with a second tune.
    for is_repeated in [false, true] {
        let prepare = || drop(fs_err::remove_dir_all(sandbox.octet_home().join("backups")));
        at_every_change(&sandbox, &octet, &["tune", "--yes"], prepare, |point| {
            if is_repeated {
                ok("--yes");
                assert!(files() == tuned, "killed at {point}");
            }
            ok("--undo");
            assert!(files() == original, "killed at {point}");
        });
    }
}
