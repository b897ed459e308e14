use std::thread;

use octet_tests::{
    Sandbox, assert_fails_open,
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs,
};

use crate::{PROGRAM, on_stop, stop};

on_both_logs!(
    each_threshold_warns_once,
    a_compaction_is_no_alarm_and_rearms,
    a_compaction_inside_a_turn_rearms,
    a_tuned_day_has_only_the_warnings_that_were_asked_for,
);

/// For each size in turn, whether the hook speaks.
fn warnings<const N: usize>(sandbox: &Sandbox, log: &mut impl Log, sizes: [u64; N]) -> [bool; N] {
    sizes.map(|thousands| stop(sandbox, log.turn(thousands * 1000)).is_some())
}

fn each_threshold_warns_once<L: Log>() {
    let sandbox = Sandbox::new();
    let spoken = warnings(&sandbox, &mut L::new(&sandbox), [100, 230, 240, 183, 240, 390, 395]);
    assert_eq!(spoken, [false, true, false, false, false, true, false]);
}

fn a_compaction_is_no_alarm_and_rearms<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    assert_eq!(stop(&sandbox, log.turn(400_000).compact(300_000)), None);
    assert_eq!(warnings(&sandbox, &mut log, [230, 231]), [true, false]);
    assert_eq!(stop(&sandbox, log.compact(20_000)), None);
    assert_eq!(warnings(&sandbox, &mut log, [230, 231]), [true, false]);
}

fn a_compaction_inside_a_turn_rearms<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    assert_eq!(warnings(&sandbox, &mut log, [230]), [true]);
    assert_eq!(warnings(&sandbox, log.compact(20_000), [231, 232]), [true, false]);
}

/// How many of 28 prompts end in a warning, in a session that is compacted after every seventh.
fn warnings_of_a_day<L: Log>(sandbox: &Sandbox) -> usize {
    let (mut log, mut count) = (L::new(sandbox), 0);
    for _ in 0..4 {
        let spoken = warnings(sandbox, &mut log, [30, 45, 60, 75, 90, 105, 125]);
        count += spoken.into_iter().filter(|spoke| *spoke).count();
        log.compact(25_000);
    }
    count
}

fn a_tuned_day_has_only_the_warnings_that_were_asked_for<L: Log>() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", r#"{"autoCompactWindow": 163000}"#);
    sandbox.write(".codex/config.toml", "model_auto_compact_token_limit = 130000\n");
    assert_eq!(warnings_of_a_day::<L>(&sandbox), 0);
    assert_eq!(sandbox.journal().len(), 8, "the crossings are still recorded");

    let mut log = L::new(&sandbox);
    let own_hook = on_stop(&sandbox, log.turn(125_000)).args(["--threshold", "0.1"]);
    assert!(own_hook.output().hook_message().is_some());

    sandbox.write(".octet/config.json", r#"{"saturation-check": {"warn_at": "50%,85%"}}"#);
    assert_eq!(warnings_of_a_day::<L>(&sandbox), 8);
}

#[test]
fn it_warns_unless_a_compaction_has_been_arranged() {
    let automatic = r#"{"compact-queue": {"auto": true}}"#;
    for (hosts, ours, warns) in [
        ("{}", automatic, false),
        (r#"{"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "40"}}"#, "{}", false),
        ("{}", r#"{"compact-queue": {"auto": true, "off": true}}"#, true),
        (r#"{"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "8000"}}"#, "{}", true),
        (r#"{"autoCompactWindow": 163000, "autoCompactEnabled": false}"#, automatic, true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".claude/settings.json", hosts);
        sandbox.write(".octet/config.json", ours);
        let warning = stop(&sandbox, ClaudeLog::new(&sandbox).turn(600_000));
        assert_eq!(warning.is_some(), warns, "{hosts} {ours}");
    }
}

#[test]
fn a_rewind_to_a_small_context_rearms() {
    let sandbox = Sandbox::new();
    assert_eq!(
        warnings(&sandbox, &mut ClaudeLog::new(&sandbox), [200, 90, 200]),
        [true, false, true]
    );
}

#[test]
fn the_warning_is_short_and_priced() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(170_000).turn(180_000).turn(190_000);
    assert_eq!(
        stop(&sandbox, &log).unwrap(),
        "Context is 190k tokens, 48% full, and auto-compaction comes at about 367k (about 17 calls at this pace).
Every call re-reads it, for about $0.04 at list price. At a good stopping point, /compact shrinks it."
    );
}

#[test]
fn a_users_price_is_used_and_an_unknown_model_has_none() {
    let sandbox = Sandbox::new();
    sandbox.write(".octet/config.json", r#"{"prices": {"claude-opus-5-6": {"cache_read": 10}}}"#);
    let warning = |model| stop(&sandbox, ClaudeLog::new(&sandbox).model(model).turn(600_000));
    assert!(warning("claude-opus-5-6").unwrap().contains("$6.00"));
    assert!(!warning("house-model").unwrap().contains('$'));
}

#[test]
fn an_assumed_window_raises_no_alarm() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.window = None;
    assert_eq!(stop(&sandbox, log.model("house-model").turn(150_000)), None);
}

#[test]
fn a_subagents_hook_says_nothing_and_uses_nothing_up() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let mut agent = log.turn(320_000).subagent();
    assert_eq!(stop(&sandbox, agent.turn(330_000)), None);
    assert!(!sandbox.octet_home().exists());
    assert!(stop(&sandbox, &log).is_some());
}

#[test]
fn hooks_that_race_warn_once() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    log.turn(300_000);
    let spoken = thread::scope(|scope| {
        let hooks = [(); 8].map(|()| scope.spawn(|| stop(&sandbox, &log)));
        hooks.into_iter().filter_map(|hook| hook.join().unwrap()).count()
    });
    assert_eq!(spoken, 1);
}

#[test]
fn a_second_nudge_in_one_turn_waits_for_the_next() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let own = |log: &ClaudeLog| {
        on_stop(&sandbox, log).args(["--threshold", "0.19"]).output().hook_message()
    };
    assert!(stop(&sandbox, log.turn(200_000)).is_some());
    assert_eq!(own(&log), None);
    assert!(own(log.turn(201_000)).is_some());
    assert_eq!(own(log.turn(202_000)), None);
}

#[cfg(unix)]
#[test]
fn the_users_command_runs_once_per_crossing_and_is_not_waited_for() {
    let sandbox = Sandbox::new();
    let script = r#"echo "$SATURATION_THRESHOLD $SATURATION_TOKENS $SATURATION_MODEL" >> heard
        echo noise; for _ in $(seq 600); do [ -e heard ] && [ ! -e done ] && sleep 0.1; done"#;
    let mut log = ClaudeLog::new(&sandbox);
    log.model("$(touch pwned)");
    let heard = || std::fs::read_to_string(sandbox.project().join("heard")).unwrap_or_default();
    for (tokens, lines) in [(100_000, 0), (500_000, 1), (510_000, 1), (900_000, 2), (910_000, 2)] {
        let hook = on_stop(&sandbox, log.turn(tokens));
        hook.env("OCTET_SATURATION_CHECK_ON_EXCEED", script).output().hook_message();
        octet_tests::wait_until("the command", || heard().lines().count() >= lines);
    }
    sandbox.write("project/done", "");
    assert_eq!(heard(), "0.5 500000 $(touch pwned)\n0.85 900000 $(touch pwned)\n");
    assert!(!sandbox.project().join("pwned").exists());
}

#[test]
fn it_can_be_switched_off_in_each_way() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(320_000);
    assert_eq!(on_stop(&sandbox, &log).env("OCTET_OFF", "1").output().hook_message(), None);
    for config in [
        r#"{"off": true}"#,
        r#"{"saturation-check": {"off": "yes"}}"#,
        r#"{"saturation-check": {"warn_at": []}}"#,
    ] {
        sandbox.write(".octet/config.json", config);
        assert_eq!(stop(&sandbox, &log), None, "{config}");
    }
    sandbox.write(".octet/config.json", r#"{"read-dedup": {"off": true}}"#);
    assert!(stop(&sandbox, &log).is_some());
}

#[test]
fn a_bad_setting_means_its_default_and_one_message() {
    let sandbox = Sandbox::new();
    sandbox.write(".octet/config.json", r#"{"saturation-check": {"warn_at": "half"}}"#);
    let mut log = ClaudeLog::new(&sandbox);
    let message = stop(&sandbox, log.turn(1000)).unwrap();
    assert!(message.starts_with("Octet: saturation-check.warn_at in config.json is \"half\""));
    assert_eq!(warnings(&sandbox, &mut log, [2, 200]), [false, true]);
}

#[test]
fn it_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| ClaudeLog::new(sandbox).turn(1000).event("Stop"));
}

#[test]
fn a_held_lock_costs_only_this_turns_warning() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let state = sandbox.write(format!(".octet/state/saturation-check/{}.json", log.id()), "");
    let holder = std::fs::File::open(state).unwrap();
    holder.lock().unwrap();
    assert_eq!(stop(&sandbox, log.turn(200_000)), None);
    assert!(sandbox.read(".octet/errors.log").contains("holds the lock"));
    drop(holder);
    assert!(stop(&sandbox, log.turn(201_000)).is_some());
}

#[test]
fn a_session_without_a_log_is_no_error() {
    let sandbox = Sandbox::new();
    let log = ClaudeLog::new(&sandbox);
    let (hook, path) = (on_stop(&sandbox, &log), log.path());
    drop(log);
    std::fs::remove_file(path).unwrap();
    assert_eq!(hook.output().hook_message(), None);
    assert!(!sandbox.octet_home().exists());
}

#[test]
fn old_state_is_pruned_and_private() {
    let sandbox = Sandbox::new();
    let old = sandbox.write(".octet/state/sessions/old.json", "{}");
    let file = std::fs::File::options().write(true).open(&old).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    drop(file);
    let mut log = ClaudeLog::new(&sandbox);
    stop(&sandbox, log.turn(1000));
    assert!(!old.exists());
    let new = old.with_file_name(format!("{}.json", log.id())).metadata().unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&new) & 0o777, 0o600);
    assert!(new.is_file());
}
