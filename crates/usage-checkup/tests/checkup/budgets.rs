//! Counts the work of a report, and holds it to `tests/product/budgets.md`.

use octet_tests::{
    budgets::{self, Count, Work},
    fixture::{ClaudeLog, CodexLog, Log, filler},
};

use super::*;

/// A turn of 20 commands, of which five differ. Each result is large enough to get a label.
fn work_in(log: &mut impl Log) {
    log.prompt(&"Make the tests pass, and say what was wrong.\n".repeat(40));
    for step in 0..20 {
        let usage = Usage { output: 50, ..Usage::warm(20_000 + 1000 * step) };
        log.shell(&format!("make part{}", step % 5), &filler(step, 3000), 0, usage);
    }
    log.answer("Done", Usage { output: 50, ..Usage::warm(40_000) });
}

fn report(sandbox: &Sandbox, name: &str) -> Work {
    let run = checkup(sandbox, "report").env("OCTET_TEST_WORK", "1");
    let work: Value = serde_json::from_str(&run.output().success().stderr).unwrap();
    let count = |of, key: &str| Count { of, value: work[key].as_u64().unwrap() };
    let counts = vec![count("Rows parsed", "rows_parsed"), count("Texts masked", "texts_masked")];
    Work { name: name.into(), counts }
}

#[test]
fn reports_keep_to_their_budgets() {
    let sandbox = Sandbox::new();
    let mut live = ClaudeLog::new(&sandbox);
    work_in(&mut live);
    work_in(&mut CodexLog::new(&sandbox));

    let first = report(&sandbox, "A first report, of two sessions");
    assert!(first.counts.iter().all(|count| count.value > 0));
    let repeat = report(&sandbox, "A repeated report");
    live.turn(41_000);
    let grown = report(&sandbox, "A report after one session has grown");

    budgets::assert_within(&[first, repeat, grown]);
}
