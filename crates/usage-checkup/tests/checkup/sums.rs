//! The stored sums that a report reads are always those of the calls.

use super::*;

/// Some periods start or end within a quarter of an hour.
const SELECTIONS: [&str; 5] = [
    "--root desk --root lap",
    "--root desk",
    "--root lap --model house",
    "--root desk --root lap --since 2026-03-01T10:07:00Z",
    "--root desk --root lap --until 2026-03-01T10:21:30Z",
];

/// Logs share calls, and differ on their times and sizes.
fn some_calls(random: &mut fastrand::Rng, session: &str) -> String {
    let rows = (0..random.usize(..8)).map(|_| {
        let mut row = response(&random.u8(..40).to_string(), random.u64(1..1000));
        row["sessionId"] = session.into();
        row["timestamp"] = format!("2026-03-01T10:{:02}:00Z", random.u8(..40)).into();
        row["message"]["model"] = ["house", "claude-opus-5", "unlisted"][random.usize(..3)].into();
        row["message"]["usage"]["input_tokens"] = random.u64(..2000).into();
        row
    });
    lines(&Vec::from_iter(rows))
}

#[test]
fn they_follow_logs_that_change_and_share_calls_and_prices_that_change() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(20));
    let roots = ["desk", "lap"];
    roots.iter().for_each(|it| _ = sandbox.write(format!("project/{it}/projects/p/0.jsonl"), ""));
    for step in 0..24 {
        // Beside a large log the others are a small part, whose sums are not stored at each change.
        if step == 12 {
            let calls = Vec::from_iter((0..900).map(|call| response(&format!("large-{call}"), 1)));
            sandbox.write("project/desk/projects/p/large.jsonl", lines(&calls));
        }
        let (root, session) = (roots[random.usize(..2)], random.u8(..4).to_string());
        let calls = some_calls(&mut random, &session);
        sandbox.write(format!("project/{root}/projects/p/{session}.jsonl"), calls);
        let house = json!({"input": 1, "output": 10, "tier_above": 500 * (1 + step / 8), "tier_input": 50, "tier_output": 70});
        sandbox.write(".octet/config.json", json!({"prices": {"house": house}}).to_string());

        for selection in [SELECTIONS[0], SELECTIONS[1 + step % 4]] {
            let summed = json(&sandbox, &format!("report --by session {selection}"))["rows"].take();
            let listed = json(&sandbox, &format!("--sessions {selection}"))["rows"].take();
            assert_eq!(summed.as_array().unwrap().len(), listed.as_array().unwrap().len());
            for session in listed.as_array().unwrap() {
                let sum = row(&summed, "key", session["key"].as_str().unwrap());
                for field in ["calls", "input", "output", "usd", "partial"] {
                    assert_eq!(sum[field], session[field], "{field} at step {step}, {selection}");
                }
            }
        }
    }
}

#[test]
fn a_repeated_report_writes_nothing_in_any_time_zone() {
    let sandbox = Sandbox::new();
    sandbox.write(LOG, lines(&[response("a", 7)]));
    total(&sandbox);
    let bytes = || std::fs::read(sandbox.octet_home().join("ledger.sqlite")).unwrap();
    let before = bytes();
    let report = checkup(&sandbox, "report --by hour --json").env("TZ", "NPT-5:45").output().json();
    assert!(bytes() == before);
    if cfg!(unix) {
        assert_eq!(report["rows"][0]["key"], "2026-03-02 05:00");
    }
}

#[test]
fn those_of_a_growing_log_are_stored_once_it_rests() {
    let sandbox = Sandbox::new();
    let large = Vec::from_iter((0..100).map(|call| response(&call.to_string(), 1)));
    sandbox.write(".claude/projects/work/large.jsonl", lines(&large));
    let stored = || -> Vec<u8> {
        let query = "SELECT value FROM parts WHERE name LIKE 'sums%'";
        ledger::ledger(&sandbox).query_row(query, [], |row| row.get(0)).unwrap()
    };
    total(&sandbox);
    let before = stored();

    sandbox.write(LOG, lines(&[response("a", 1000)]));
    assert_eq!(total(&sandbox)["output"], 1100);
    assert!(stored() == before);

    assert_eq!(total(&sandbox)["output"], 1100);
    assert!(stored() != before);
}
