use octet_tests::{Sandbox, fixture::Log, on_both_logs};

use crate::PROGRAM;

on_both_logs!(a_real_sessions_compaction_makes_every_file_new);

fn filter(sandbox: &Sandbox, session: &str, input: &str) -> String {
    sandbox.run(PROGRAM, ["filter", "--session", session]).stdin(input).output().success().stdout
}

fn with_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("project/a", "alpha");
    sandbox.write("project/b c", "alpha");
    sandbox
}

#[test]
fn only_new_and_changed_files_pass() {
    let sandbox = with_files();
    assert_eq!(filter(&sandbox, "one", "a\n./a\nb c"), "a\nb c\n");
    assert_eq!(filter(&sandbox, "one", "a\nb c\n"), "");
    assert_eq!(filter(&sandbox, "two", "a\n"), "a\n");

    let path = sandbox.project().join("a");
    let time = path.metadata().unwrap().modified().unwrap();
    sandbox.write(&path, "alphA");
    std::fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    assert_eq!(filter(&sandbox, "one", "a\nb c\n"), "a\n");

    sandbox.run(PROGRAM, ["reset", "--session", "one"]).output().success();
    assert_eq!([filter(&sandbox, "one", "b c\n"), filter(&sandbox, "two", "b c\n")], ["b c\n"; 2]);
    sandbox.run(PROGRAM, ["reset", "--all"]).output().success();
    assert_eq!(filter(&sandbox, "two", "b c\n"), "b c\n");
}

#[test]
fn a_list_saved_on_windows_reads_the_same() {
    let sandbox = with_files();
    assert_eq!(filter(&sandbox, "s", "\u{feff}a\r\n\r\nb c\r\n"), "a\nb c\n");
    assert_eq!(filter(&sandbox, "s", "a\nb c\n"), "");
}

#[test]
fn what_cannot_be_read_always_passes() {
    let sandbox = with_files();
    for _ in 0..2 {
        assert_eq!(filter(&sandbox, "s", "gone\n.\n/dev/zero\n"), "gone\n.\n/dev/zero\n");
    }
}

#[cfg(unix)]
#[test]
fn with_null_a_name_may_hold_a_newline() {
    let sandbox = Sandbox::new();
    sandbox.write("project/a\nb", "");
    let run = || sandbox.run(PROGRAM, ["filter", "-0", "--session", "s"]).stdin("a\nb\0").output();
    assert_eq!([run().stdout, run().stdout], ["a\nb\0", ""]);
}

#[test]
fn a_home_that_cannot_be_written_loses_no_path() {
    let sandbox = with_files();
    sandbox.write(".octet/state", "");
    let output = sandbox.run(PROGRAM, ["filter", "--session", "s"]).stdin("a\n").output().success();
    assert!(output.stdout == "a\n" && output.stderr.contains("will pass again"), "{output}");
}

fn a_real_sessions_compaction_makes_every_file_new<L: Log>() {
    let sandbox = with_files();
    let mut log = L::new(&sandbox);
    let passes = |log: &L| !filter(&sandbox, &log.id(), "a\n").is_empty();
    assert!(passes(log.turn(1000).compact(500)));
    assert!(!passes(log.turn(2000)));
    assert!(passes(log.compact(500).turn(900)));
    assert!(!passes(&log));
}
