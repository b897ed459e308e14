//! The meter, the cost line, the report and the handoff agree on the calls of one log.

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log},
    release_bin,
};
use serde_json::Value;

const SEEDS: u64 = 12;

/// What was really done, as the generator knows it.
#[derive(Default)]
struct Truth {
    calls: u64,
    output: u64,
    context: u64,
    last_answer: String,
    /// The calls that the cost lines have reported so far.
    reported: u64,
}

fn ask(sandbox: &Sandbox, line: &str, log: &impl Log) -> Value {
    let (binary, args) = line.split_once(' ').unwrap();
    let run = sandbox.run(release_bin(binary), args.split(' '));
    run.args(["--json", "--transcript"]).arg(log.path()).output().success().json()
}

fn calls_in_cost_line<L: Log>(sandbox: &Sandbox, log: &L) -> u64 {
    let run = sandbox.run(release_bin("pulse-line"), ["on-event", "--host", L::HOST]);
    let line = run.stdin(log.event("Stop").to_string()).output().hook_message().unwrap();
    line.split(" for ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
}

fn play_a_turn(log: &mut impl Log, truth: &mut Truth, random: &mut fastrand::Rng) {
    log.prompt(&format!("Do step {}", truth.calls));
    for commands_left in (0..random.u8(1..5)).rev() {
        let (prompt, output) = (random.u64(5000..350_000), random.u64(1..3000));
        let usage = Usage { output, ..Usage::warm(prompt) };
        truth.calls += 1;
        truth.output += output;
        truth.context = prompt + output;
        if commands_left > 0 {
            log.shell("make check", "the \"usage\" is token_count", random.i32(0..2), usage);
        } else {
            truth.last_answer = format!("Finished at call {}", truth.calls);
            log.answer(&truth.last_answer, usage);
        }
        if random.u8(..5) == 0 {
            log.raw("{\"type\":\"assistant\",\"message\":{\"usage\":{\"input_tok\n");
        }
    }
}

fn all_views_agree<L: Log>(seed: u64, prepare: fn(&mut L)) {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
    sandbox.write(".octet/config.json", r#"{"pulse-line": {"claude_cost_line": true}}"#);
    let (mut log, mut truth) = (L::new(&sandbox), Truth::default());
    prepare(&mut log);
    for _ in 0..random.u8(1..6) {
        if truth.calls > 0 && random.u8(..4) == 0 {
            log.compact(9000);
        }
        play_a_turn(&mut log, &mut truth, &mut random);
        truth.reported += calls_in_cost_line(&sandbox, &log);
    }

    let meter = ask(&sandbox, "saturation-check json", &log);
    let report = ask(&sandbox, "usage-checkup report", &log)["total"].take();
    let line = ask(&sandbox, "pulse-line show", &log);
    let handoff = ask(&sandbox, "nap-note save --from-transcript", &log);

    assert_eq!([&meter["turns"], &report["calls"]], [truth.calls; 2], "seed {seed}");
    assert_eq!(truth.reported, truth.calls, "seed {seed}");
    assert_eq!(report["output"], truth.output, "seed {seed}");
    assert_eq!([&meter["tokens"], &line["tokens"]], [truth.context; 2], "seed {seed}");
    let gap = line["cost_usd"].as_f64().unwrap() - report["usd"].as_f64().unwrap();
    assert!(gap.abs() < 1e-6, "seed {seed}: {line} against {report}");
    let handoff = sandbox.read(handoff["path"].as_str().unwrap());
    assert_eq!(handoff.matches(&truth.last_answer).count(), 1, "seed {seed}: {handoff}");
}

#[test]
fn on_claude_code() {
    (0..SEEDS).for_each(|seed| all_views_agree::<ClaudeLog>(seed, |_| {}));
}

#[test]
fn on_codex() {
    (0..SEEDS).for_each(|seed| all_views_agree::<CodexLog>(seed, |_| {}));
}

#[test]
fn on_a_codex_that_writes_only_running_totals() {
    (0..SEEDS).for_each(|seed| all_views_agree::<CodexLog>(seed, |log| log.records = false));
}
