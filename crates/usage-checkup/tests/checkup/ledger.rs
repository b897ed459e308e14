//! The ledger outlasts the logs, and whatever happens to a run.

use std::{process::Stdio, time::Duration};

use octet_tests::fixture::{ClaudeLog, Log};

use super::*;

#[test]
fn a_larger_row_that_comes_after_a_scan_wins() {
    let sandbox = Sandbox::new();
    for outputs in [&[3, 3][..], &[3, 3, 400]] {
        sandbox.write(LOG, lines(&Vec::from_iter(outputs.iter().map(|it| response("a", *it)))));
        assert_eq!(total(&sandbox)["output"], outputs[outputs.len() - 1]);
    }
}

#[test]
fn deleting_restoring_and_rewriting_a_log_loses_and_doubles_nothing() {
    let (sandbox, text) = (Sandbox::new(), lines(&[response("a", 100), response("b", 200)]));
    let path = sandbox.write(LOG, &text);
    let first = total(&sandbox);
    std::fs::remove_file(&path).unwrap();
    assert_eq!(total(&sandbox), first);
    sandbox.write(".claude/projects/moved/one.jsonl", &text);
    sandbox.write(LOG, &text);
    assert_eq!(total(&sandbox), first);

    sandbox.write(LOG, lines(&[response("b", 200), response("c", 400)]));
    assert_eq!(total(&sandbox)["output"], 700);
}

#[test]
fn parallel_and_killed_runs_end_in_the_right_total() {
    let sandbox = Sandbox::new();
    for file in 0..40 {
        let rows = Vec::from_iter((0..100).map(|call| response(&format!("{file}-{call}"), 1)));
        sandbox.write(format!(".claude/projects/work/{file}.jsonl"), lines(&rows));
    }
    for delay in [2, 5, 10, 20, 40, 80] {
        let mut command = sandbox.command(PROGRAM);
        let mut child = command.arg("report").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(delay));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    for _ in 0..2 {
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(total(&sandbox)["output"], 4000));
            }
        });
        std::fs::remove_dir_all(sandbox.octet_home()).unwrap();
    }
}

#[test]
fn it_holds_no_text_of_a_conversation() {
    let sandbox = Sandbox::new();
    let usage = Usage::default();
    ClaudeLog::new(&sandbox)
        .prompt("PRIVATE")
        .shell("PRIVATE", "PRIVATE", 0, usage)
        .answer("PRIVATE", usage);
    assert_eq!(total(&sandbox)["calls"], 2);
    let bytes = std::fs::read(sandbox.octet_home().join("ledger.sqlite")).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("PRIVATE"));
}

#[test]
fn a_damaged_or_newer_one_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    total(&sandbox);
    let mut newer = std::fs::read(sandbox.octet_home().join("ledger.sqlite")).unwrap();
    // The last byte of SQLite's user version.
    newer[63] = 3;
    for (bytes, cause) in [(newer, "newer Octet"), (vec![7; 5000], "not a database")] {
        let path = sandbox.write(".octet/ledger.sqlite", &bytes);
        let output = checkup(&sandbox, "report").output();
        assert!(output.code == 1 && output.stderr.contains(cause), "{output}");
        assert_eq!(std::fs::read(path).unwrap(), bytes);
    }
}

#[test]
fn any_set_of_roots_has_each_of_its_calls_once() {
    let sandbox = Sandbox::new();
    sandbox
        .write("project/desk/projects/p/one.jsonl", lines(&[response("a", 1), response("b", 10)]));
    sandbox
        .write("project/lap/projects/p/one.jsonl", lines(&[response("b", 10), response("c", 100)]));
    for (roots, sum) in
        [("--root desk --root lap", 111), ("--root lap", 110), ("--root desk", 11), ("", 0)]
    {
        assert_eq!(json(&sandbox, &format!("report {roots}"))["total"]["output"], sum);
    }
    assert!(checkup(&sandbox, "report --root .").output().stderr.contains("no host's folder"));
}
