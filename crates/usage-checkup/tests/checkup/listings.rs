//! The stored listings of folders never hide a log.

use octet_common::{Span, Timestamp};

use super::{ledger::ledger, *};

const SESSIONS: u64 = 40;

/// How many calls a report finds at this time.
fn calls_at(sandbox: &Sandbox, now: Timestamp) -> Value {
    let report = checkup(sandbox, "report --json").env("OCTET_TEST_NOW", now.to_string());
    report.output().success().json()["total"]["calls"].take()
}

fn has_listings(sandbox: &Sandbox) -> bool {
    let query = "SELECT count(*) FROM parts WHERE name LIKE 'listings%'";
    ledger(sandbox).query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_report_follows_every_change_below_folders_whose_listings_are_stored() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(20));
    let folder = |session: u64| format!(".claude/projects/p{}/{session}/subagents", session % 3);
    let mut calls = 0;
    let mut write_a_call = |path: &str| {
        calls += 1;
        sandbox.write(path, lines(&[response(&calls.to_string(), calls)]));
        calls
    };
    let before = Timestamp::now();
    (0..SESSIONS).for_each(|session| _ = write_a_call(&format!("{}/a.jsonl", folder(session))));
    let link = sandbox.home().join(folder(0)).join("link");
    std::os::unix::fs::symlink(sandbox.home().join("linked"), link).unwrap();

    assert_eq!(calls_at(&sandbox, before), SESSIONS);
    assert!(!has_listings(&sandbox), "the folders have only just changed");
    let later = Timestamp::now() + Span::minutes(60);
    assert_eq!(calls_at(&sandbox, later), SESSIONS);
    assert!(has_listings(&sandbox));

    for step in 0..24 {
        let folder = folder(random.u64(1..SESSIONS));
        let path = match step % 6 {
            0 => format!("{folder}/a.jsonl"),
            1 => format!("{folder}/{step}.jsonl"),
            2 => format!("{folder}/{step}/deeper/a.jsonl"),
            3 => format!(".claude/projects/new{step}/a.jsonl"),
            4 => format!("linked/{step}.jsonl"),
            _ => {
                std::fs::remove_dir_all(sandbox.home().join(&folder)).unwrap();
                format!("{folder}/{step}.jsonl")
            }
        };
        let calls = write_a_call(&path);
        assert_eq!(calls_at(&sandbox, later), calls, "after {path}");
    }
}
