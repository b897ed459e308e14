//! The meter on whole logs, as each host writes them and as accidents leave them.

use std::path::Path;

use octet_common::{Span, Timestamp};
use octet_host::Host;
use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log, filler},
    on_both_logs,
};
use octet_transcript::{Depth, Meter, Reading, Transcript, record::Record};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

/// The whole log's reading, once every depth has been seen to agree with it.
#[track_caller]
fn read(path: &Path) -> Reading {
    let log = Transcript::open(path, None).unwrap();
    let [whole, recent, latest] =
        [Depth::Whole, Depth::Recent, Depth::Latest].map(|depth| log.read(depth).unwrap());
    let gist = |r: &Reading| (r.tokens, r.compacted, r.model.clone(), r.cache_expires_at());
    assert_eq!(gist(&latest), gist(&whole));
    assert_eq!((gist(&recent), recent.pace()), (gist(&whole), whole.pace()));
    whole
}

fn assistant(id: &str, usage: Value) -> Value {
    let message = json!({"id": id, "model": "claude-opus-5", "usage": usage});
    json!({"type": "assistant", "requestId": "r", "message": message})
}

fn claude_with(rows: &[Value]) -> Reading {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(1000).raw(rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    read(&log.path())
}

on_both_logs!(
    the_newest_response_gives_the_size,
    a_compaction_replaces_the_size_until_the_next_response,
    cache_age_runs_from_the_newest_response,
    damaged_and_huge_lines_are_passed_over,
    a_log_saved_by_an_editor_reads_the_same,
    following_a_log_sees_a_row_once_it_is_whole,
);

fn the_newest_response_gives_the_size<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    assert_eq!(read(&log.path()).tokens, None);

    log.turn(30_000).prompt("more").shell("ls", "a", 0, Usage::warm(39_950));
    log.answer("done", Usage::warm(49_950));

    let reading = read(&log.path());
    assert_eq!(reading.host.id(), L::HOST);
    assert_eq!((reading.tokens, reading.turns, reading.pace()), (Some(50_000), 3, Some(10_000)));
}

fn a_compaction_replaces_the_size_until_the_next_response<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    let reading = read(&log.turn(400_000).compact(19_000).path());
    assert_eq!((reading.tokens, reading.compacted), (Some(19_000), true));
    assert_eq!(reading.cache_expires_at(), None);

    let reading = read(&log.turn(25_000).path());
    assert_eq!((reading.tokens, reading.compacted, reading.pace()), (Some(25_000), false, None));
}

fn cache_age_runs_from_the_newest_response<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.minutes_ago(90).turn(60_000).minutes_ago(0).prompt("back again");

    let age = Timestamp::now() - read(&log.path()).at.unwrap();
    assert!((Span::minutes(90)..Span::minutes(100)).contains(&age), "{age}");
}

fn damaged_and_huge_lines_are_passed_over<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.turn(10_000).raw(b"\xff\xfe\0 \"usage\" token_count\n\n[]\n").turn(70_000);
    log.prompt(&filler(1, 10 << 20)).raw(r#"{"type":"assistant","message":{"usage":{"input_tok"#);

    let reading = read(&log.path());
    assert_eq!((reading.tokens, reading.turns), (Some(70_000), 2));
}

fn a_log_saved_by_an_editor_reads_the_same<L: Log>() {
    let sandbox = Sandbox::new();
    let path = L::new(&sandbox).turn(10_000).turn(20_000).path();
    let text = sandbox.read(&path).replace('\n', "\r\n\r\n");
    let copy = sandbox.write("copy.jsonl", format!("\u{feff}{}", text.trim_end()));

    assert_eq!(read(&copy), read(&path));
}

fn following_a_log_sees_a_row_once_it_is_whole<L: Log>() {
    let sandbox = Sandbox::new();
    let text = sandbox.read(L::new(&sandbox).turn(10_000).turn(20_000).path());
    let cut = text.rfind("\"usage\"").unwrap();
    let path = sandbox.write("growing.jsonl", &text[..cut]);
    let log = Transcript::open(&path, None).unwrap();
    let mut meter = Meter::new(log.host());

    let mut cursor = log.cursor(0);
    log.follow(&mut cursor, Meter::KINDS, |record| meter.take(record)).unwrap();
    assert_eq!(meter.reading().tokens, Some(10_000));
    sandbox.write(&path, &text);
    log.follow(&mut cursor, Meter::KINDS, |record| meter.take(record)).unwrap();
    assert_eq!((meter.reading().tokens, meter.reading().turns), (Some(20_000), 2));
}

#[test]
fn the_rows_of_one_response_are_one_turn_and_the_largest_wins() {
    let row = |output| assistant("m", json!({"input_tokens": 2000, "output_tokens": output}));
    let reading = claude_with(&[row(3), row(3), row(400)]);
    assert_eq!((reading.tokens, reading.turns), (Some(2400), 2));
}

#[test]
fn only_the_last_pass_of_a_response_is_in_context() {
    let pass = |kind, input| json!({"type": kind, "input_tokens": input, "output_tokens": 30});
    let passes = [pass("message", 10_000), pass("message", 10_500), pass("advisor_message", 900)];
    let usage = json!({"input_tokens": 20_500, "output_tokens": 60, "iterations": passes});
    assert_eq!(claude_with(&[assistant("m", usage)]).tokens, Some(10_530));
}

#[test]
fn rows_that_only_look_like_responses_do_not_count() {
    let changed = |change: fn(&mut Value)| {
        let mut row = assistant("m", json!({"input_tokens": 90_000}));
        change(&mut row);
        row
    };
    let reading = claude_with(&[
        changed(|row| row["isSidechain"] = true.into()),
        changed(|row| row["type"] = "api-request-blob".into()),
        changed(|row| row["message"]["model"] = "<synthetic>".into()),
        changed(|row| row["message"]["usage"]["input_tokens"] = "many".into()),
        changed(|row| row["message"]["usage"]["input_tokens"] = Value::Null),
    ]);
    assert_eq!((reading.tokens, reading.turns), (Some(1000), 1));
}

#[test]
fn an_old_compaction_row_leaves_the_size_unknown() {
    let reading = claude_with(&[json!({"type": "system", "subtype": "compact_boundary"})]);
    assert_eq!((reading.tokens, reading.compacted), (None, true));
}

#[test]
fn the_latest_write_sets_the_cache_lifetime() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let mut after = |short, long| {
        let usage = Usage { cache_write_5m: short, cache_write_1h: long, ..Usage::default() };
        read(&log.answer("ok", usage).path()).cache_lifetime().to_string()
    };
    assert_eq!(
        [after(0, 9), after(0, 0), after(9, 0), after(0, 9), after(9, 9)],
        ["1h", "1h", "5m", "1h", "5m"]
    );
}

#[test]
fn the_cache_clock_starts_with_the_request() {
    let request = |id, time| json!({"type": "api-request", "id": id, "timestamp": time});
    let mut answer = assistant("m", json!({"cache_creation_input_tokens": 2000}));
    answer["requestRef"] = "own".into();
    answer["timestamp"] = "2026-03-01T12:04:00Z".into();
    let reading = claude_with(&[
        request("own", "2026-03-01T12:00:00Z"),
        request("title", "2026-03-01T12:01:00Z"),
        answer,
    ]);
    assert_eq!(reading.cache_expires_at(), "2026-03-01T12:05:00Z".parse().ok());
    assert_eq!(reading.at, "2026-03-01T12:04:00Z".parse().ok());
}

#[test]
fn the_model_keeps_the_suffix_that_was_asked_for() {
    let sandbox = Sandbox::new();
    let path = ClaudeLog::new(&sandbox).model("claude-opus-4-6[1m]").turn(1000).path();
    assert_eq!(read(&path).model.as_deref(), Some("claude-opus-4-6[1m]"));
}

#[test]
fn a_subagents_log_has_a_reading_of_its_own() {
    let sandbox = Sandbox::new();
    let path = ClaudeLog::new(&sandbox).subagent().turn(7000).path();
    assert_eq!(read(&path).tokens, Some(7000));
}

#[test]
fn an_older_codex_is_read_from_its_counts() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    log.records = false;
    let text = sandbox.read(log.turn(10_000).turn(30_000).path());
    let repeat = text.lines().rfind(|line| line.contains("token_count")).unwrap();

    let reading = read(&log.raw(format!("{repeat}\n")).path());
    assert_eq!((reading.tokens, reading.turns, reading.window), (Some(30_000), 2, Some(475_000)));
    assert_eq!((reading.host, reading.model.as_deref()), (Host::Codex, Some("gpt-6.2-sol")));
}

#[test]
fn another_kind_of_file_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (name, bytes) in [("notes.jsonl", &b"# Notes\n"[..]), ("wide.jsonl", b"\xff\xfe{\0")] {
        let error = Transcript::open(&sandbox.write(name, bytes), None).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("not a Claude Code or Codex"), "{error}");
    }
    let empty = sandbox.write("empty.jsonl", "\u{feff}");
    assert_eq!(read(&empty).tokens, None);
}

#[derive(Clone, Debug)]
enum Move {
    Answer(u64),
    Shell(u64),
    Prompt,
    Compact(u64),
    Garbage(Vec<u8>),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        6 => (100..900_000u64).prop_map(Move::Answer),
        6 => (100..900_000u64).prop_map(Move::Shell),
        2 => Just(Move::Prompt),
        1 => (1..50_000u64).prop_map(Move::Compact),
        2 => any::<Vec<u8>>().prop_map(Move::Garbage),
    ];
    prop::collection::vec(one, 0..45)
}

fn plays_out(log: &mut impl Log, moves: &[Move]) {
    let (mut tokens, mut turns) = (None, 0);
    log.prompt("start");
    for step in moves {
        match *step {
            Move::Answer(size) => log.answer("ok", Usage::warm(size - 50)),
            Move::Shell(size) => log.shell("ls", "ok", 0, Usage::warm(size - 50)),
            Move::Prompt => log.prompt("more"),
            Move::Compact(size) => log.compact(size),
            Move::Garbage(ref bytes) => log.raw(bytes).raw("\n"),
        };
        if let Move::Answer(size) | Move::Shell(size) | Move::Compact(size) = *step {
            tokens = Some(size);
            turns += u64::from(!matches!(step, Move::Compact(_)));
        }
    }
    let reading = read(&log.path());
    assert_eq!((reading.tokens, reading.turns), (tokens, turns));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_session_reads_as_it_was_played(moves in moves(), records: bool) {
        let sandbox = Sandbox::new();
        plays_out(&mut ClaudeLog::new(&sandbox), &moves);
        let mut codex = CodexLog::new(&sandbox);
        codex.records = records;
        plays_out(&mut codex, &moves);
    }

    #[test]
    fn a_log_cut_anywhere_gives_a_size_that_it_once_had(share in 0.0..1.0f64) {
        let sandbox = Sandbox::new();
        let claude = ClaudeLog::new(&sandbox).turn(10_000).compact(3000).turn(5000).path();
        let codex = CodexLog::new(&sandbox).turn(10_000).compact(3000).turn(5000).path();
        for text in [claude, codex].map(|path| sandbox.read(path)) {
            let cut = text.len() - (share.powi(4) * text.len() as f64) as usize;
            let tokens = read(&sandbox.write("cut.jsonl", &text[..cut])).tokens;
            prop_assert!([None, Some(10_000), Some(3000), Some(5000)].contains(&tokens));
        }
    }
}

on_both_logs!(the_search_for_a_compaction_finds_what_reading_every_row_finds);

fn the_search_for_a_compaction_finds_what_reading_every_row_finds<L: Log>() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(5));
    let mut log = L::new(&sandbox);
    for size in [10, 9000, 300, 20_000] {
        let decoy = format!(r#"{} {{"type":"compacted"}} compact_boundary"#, filler(1, size));
        log.turn(30_000).shell("cat log", &decoy, 0, Usage::warm(30_000)).compact(900);
        log.turn(9000).turn(10_000);
    }
    let text = sandbox.read(log.path());
    let rows = Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()));

    let mut answers = std::collections::BTreeSet::new();
    for _ in 0..60 {
        let some = rows.iter().skip(random.usize(..rows.len())).take(random.usize(..40));
        let lines = Vec::from_iter(some.map(|row| octet_tests::scramble(row, &mut random)));
        let ending = if random.bool() { "\n" } else { "" };
        std::fs::write(log.path(), [lines.join(&b'\n'), ending.into()].concat()).unwrap();
        let written = Transcript::open(&log.path(), Some(L::HOST.parse().unwrap())).unwrap();

        let offset = random.u64(..=written.length() / 2);
        let (mut cursor, mut found) = (written.cursor(offset), false);
        let note = |record: Record| found |= matches!(record, Record::Compaction(_));
        written.follow(&mut cursor, Meter::KINDS, note).unwrap();
        assert_eq!(written.compacted_since(offset).unwrap(), (found, cursor.offset()));
        answers.insert(found);
    }
    assert_eq!(answers.len(), 2);
}
