//! Damage to the ledger is noticed, mended and told of. What only keeps it from being written is not damage.

use std::path::PathBuf;

use super::{ledger::ledger, *};

const FILE: &str = ".octet/ledger.sqlite";
const PAGE: usize = 4096;
const CALLS: u64 = 120;
/// Each is a session, and the output of each of its calls. The last two have been deleted.
const SESSIONS: [(&str, u64); 4] = [("one", 1), ("two", 20), ("old", 300), ("older", 4000)];

/// With the bytes of its sound ledger, in which each row takes more than a page.
fn history() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    let logs = SESSIONS.map(|(session, output)| {
        let rows = (0..CALLS).map(|call| {
            let mut row = response(&format!("{session}-{call}"), output);
            row["sessionId"] = session.into();
            row
        });
        sandbox
            .write(format!(".claude/projects/work/{session}.jsonl"), lines(&Vec::from_iter(rows)))
    });
    total(&sandbox);
    logs[2..].iter().for_each(|log| std::fs::remove_file(log).unwrap());
    let sound = std::fs::read(sandbox.home().join(FILE)).unwrap();
    (sandbox, sound)
}

fn archives(sandbox: &Sandbox) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(sandbox.octet_home()).unwrap().map(|it| it.unwrap().path());
    paths.filter(|path| path.to_string_lossy().contains("ledger.damaged-")).collect()
}

/// Gives how many sessions were lost, each of which the user must have been told of.
#[track_caller]
fn sessions_lost_to(sandbox: &Sandbox, damaged: &[u8]) -> usize {
    sandbox.write(FILE, damaged);
    let output = checkup(sandbox, "report --by session --json").output().success();
    let (report, mut lost) = (output.json(), 0);
    for (session, tokens) in SESSIONS {
        match report["rows"].as_array().unwrap().iter().find(|row| row["key"] == session) {
            Some(row) => assert_eq!(row["output"], tokens * CALLS, "{output}"),
            None => {
                let is_named = output.stderr.contains(&format!("{session}.jsonl"));
                assert!(is_named || output.stderr.contains("may be lost"), "{output}");
                assert!(session.starts_with("old"), "{output}");
                lost += 1;
            }
        }
    }
    assert_eq!(archives(sandbox).len(), usize::from(!output.stderr.is_empty()), "{output}");
    for archive in archives(sandbox) {
        assert!(std::fs::read(&archive).unwrap() == damaged);
        std::fs::remove_file(archive).unwrap();
    }
    // This view reads every row, and must find nothing more to mend.
    let again = checkup(sandbox, "--sessions --json").output().success();
    assert_eq!(again.json()["rows"].as_array().unwrap().len(), SESSIONS.len() - lost);
    assert_eq!(again.stderr, "");
    lost
}

#[test]
fn a_zeroed_page_costs_nothing() {
    let (sandbox, sound) = history();
    for start in (0..sound.len()).step_by(PAGE) {
        let mut damaged = sound.clone();
        damaged[start..start + PAGE].fill(0);
        assert_eq!(sessions_lost_to(&sandbox, &damaged), 0, "at {start}");
    }
}

#[test]
fn a_flipped_bit_in_the_header_costs_nothing() {
    let (sandbox, sound) = history();
    // The name, the page size, the versions to write and read with, the reserved space, the count of
    // pages, the free list, the encoding, and our own version.
    let flips = [(0, 0), (16, 5), (18, 2), (19, 2), (20, 3), (31, 3), (35, 1), (59, 1)];
    for (byte, bit) in flips.into_iter().chain([(60, 7), (63, 0), (63, 1), (63, 2)]) {
        let mut damaged = sound.clone();
        damaged[byte] ^= 1 << bit;
        assert_eq!(sessions_lost_to(&sandbox, &damaged), 0, "byte {byte}, bit {bit}");
    }
}

#[test]
fn a_flipped_bit_anywhere_else_costs_nothing() {
    let ((sandbox, sound), mut random) = (history(), fastrand::Rng::with_seed(3));
    for _ in 0..24 {
        let mut damaged = sound.clone();
        damaged[random.usize(..sound.len())] ^= 1 << random.u8(..8);
        assert_eq!(sessions_lost_to(&sandbox, &damaged), 0);
    }
}

#[test]
fn a_cut_file_is_noticed_at_any_length() {
    let (sandbox, sound) = history();
    for length in [0, 50, PAGE, 2 * PAGE + 7, sound.len() / 2, sound.len() - PAGE, sound.len() - 1]
    {
        sessions_lost_to(&sandbox, &sound[..length]);
    }
    assert_eq!(sessions_lost_to(&sandbox, &[7; 5000]), 2);
}

#[test]
fn a_row_that_is_lost_twice_is_named_and_damaged_facts_or_sums_cost_no_call() {
    let (sandbox, sound) = history();
    for (damage, lost) in [
        ("DELETE FROM logs", 0),
        ("DELETE FROM logs; DELETE FROM spares WHERE session IN ('one', 'old')", 1),
        ("UPDATE logs SET facts = '{'; UPDATE spares SET facts = '{'", 0),
        ("UPDATE parts SET value = x'00' WHERE name LIKE 'sums%'", 0),
        ("DROP TABLE parts", 0),
    ] {
        sandbox.write(FILE, &sound);
        ledger(&sandbox).execute_batch(&format!("PRAGMA secure_delete = ON; {damage}")).unwrap();
        let damaged = std::fs::read(sandbox.home().join(FILE)).unwrap();
        assert_eq!(sessions_lost_to(&sandbox, &damaged), lost, "{damage}");
    }
}

#[test]
fn a_repair_reads_again_the_logs_of_roots_that_the_command_is_not_about() {
    let sandbox = Sandbox::new();
    let log = sandbox.write(LOG, lines(&[response("a", 7)]));
    total(&sandbox);
    ledger(&sandbox)
        .execute_batch("PRAGMA secure_delete = ON; DELETE FROM logs; DELETE FROM spares")
        .unwrap();

    let output = checkup(&sandbox, "report --host codex").output().success();

    assert!(output.stderr.contains("Nothing was lost"), "{output}");
    std::fs::remove_file(log).unwrap();
    assert_eq!(total(&sandbox)["output"], 7);
}

#[test]
fn a_held_lock_is_no_damage_and_what_is_not_committed_does_not_count() {
    let (sandbox, _) = history();
    sandbox.write(".claude/projects/work/new.jsonl", lines(&[response("new", 5)]));
    let other = ledger(&sandbox);
    other.execute_batch("BEGIN EXCLUSIVE; DELETE FROM logs").unwrap();
    other.cache_flush().unwrap();

    let output = checkup(&sandbox, "report --json").output().success();

    assert_eq!(output.json()["total"]["output"], 4321 * CALLS + 5);
    assert!(!output.stderr.contains("damaged") && archives(&sandbox).is_empty(), "{output}");
}

#[test]
fn a_damaged_ledger_of_an_older_version_keeps_its_sound_rows() {
    let versions: [&[u8]; 2] =
        [include_bytes!("ledger-1.sqlite"), include_bytes!("ledger-2.sqlite")];
    // The first page has the header, and the third an index.
    for (sound, page) in versions.into_iter().flat_map(|it| [(it, 0), (it, 2)]) {
        let (sandbox, mut damaged) = (Sandbox::new(), sound.to_vec());
        damaged[page * PAGE..][..PAGE].fill(0);
        sandbox.write(FILE, damaged);
        sandbox.write(LOG, lines(&[response("a", 4000)]));
        assert_eq!(total(&sandbox)["output"], 4321);
        assert_eq!(archives(&sandbox).len(), 1);
    }
}
