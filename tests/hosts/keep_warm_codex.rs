//! Keeping the cache warm through Codex's daemon. A pause is made by ageing the log.

use std::{fs::File, path::PathBuf};

use octet_tests::{Codex, Host, Kind, Sandbox, Step, Usage, Window, manual, wait_until};
use serde_json::Value;

const LARGE: Usage = Usage { cache_read: 199_000, input: 1000, ..Usage::NONE };
const HIT: Usage = Usage { cache_read: 200_000, input: 30, output: 5, ..Usage::NONE };

/// A large session, and the process that has been asked to keep it warm.
struct Kept<'a> {
    sandbox: &'a Sandbox,
    log: PathBuf,
    id: String,
    lock: File,
}

impl<'a> Kept<'a> {
    fn new(sandbox: &'a Sandbox, codex: &Codex, window: &Window, answer: &str) -> Kept<'a> {
        codex.model().script([Step::say(answer).usage(LARGE)]);
        window.ask("go", answer);
        let screen = window.ask("$oct-warm 2h", "Keeping the cache warm for 2h: at most 4");
        manual::assert_screen("Keeping the cache warm for", &screen.replace("$oct-", "/oct-"));
        let log = codex.transcript_with(answer);
        let name = log.file_stem().unwrap().to_str().unwrap();
        let id = name[name.len() - 36..].to_owned();
        let path = sandbox.octet_home().join(format!("state/warmth/{id}.lock"));
        let is_held = |file: File| file.try_lock_shared().is_err();
        wait_until("the process", || File::open(&path).is_ok_and(is_held));
        Kept { sandbox, log, id, lock: File::open(path).unwrap() }
    }

    /// Makes the next request due, with four minutes of the cache left.
    fn pause(&self) {
        self.sandbox.age(&self.log, 26);
    }

    fn wait_for_the_end(&self) {
        wait_until("the end of the process", || self.lock.try_lock_shared().is_ok());
        self.lock.unlock().unwrap();
    }

    fn json(&self, binary: &str, command: &str) -> Value {
        let arguments = [command, "--json", "--session", &self.id];
        self.sandbox.run(self.sandbox.bin(binary), arguments).output().json()
    }

    fn wait_for_renewals(&self, count: usize) {
        let log = || {
            let account =
                fs_err::read_dir(self.sandbox.octet_home().join("keep-warm")).ok()?.next()?;
            fs_err::read_to_string(account.ok()?.path().join(format!("{}.jsonl", self.id))).ok()
        };
        wait_until("the log of the request", || {
            log().is_some_and(|text| text.matches("keeps_warm").count() == count)
        });
    }
}

#[test]
fn terminal_a_request_has_the_conversations_prefix_moves_the_clock_and_shows_in_every_cost() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    // Its index would be added to a request that is not told from a new session.
    let stash =
        ["stash", "--slug", "port", "--title", "Port", "--hook", "Shared", "--body", "Own."];
    sandbox.run(sandbox.bin("attic-store"), stash).output().success();
    codex.model().script_keep_warm([Step::say(".").usage(HIT)]);
    let window = codex.open();
    let kept = Kept::new(&sandbox, &codex, &window, "first answer");

    kept.pause();

    kept.wait_for_renewals(1);
    let (request, turn) = (codex.model().wait_for(Kind::KeepWarm, 1), codex.model().last_request());
    let [sent, before] = [&request, &turn].map(|it| it.body["input"].as_array().unwrap());
    assert!(sent.starts_with(before));
    let added = sent[before.len()..].iter().filter(|item| item["type"] == "message");
    assert_eq!(added.count(), 2, "only the answer and the prompt: {:#?}", &sent[before.len()..]);
    assert_eq!(request.body["prompt_cache_key"], turn.body["prompt_cache_key"]);

    // The response is now older than the gate allows, and the renewal is not.
    sandbox.age(&kept.log, 20);
    assert_eq!(kept.json("cache-age-gate", "status")["state"], "warm");
    let pulse = kept.json("pulse-line", "show");
    assert_eq!(pulse["cache"]["warm"], true);
    let causes = kept.json("usage-checkup", "causes");
    let causes = causes["causes"].as_array().unwrap();
    let renewals = causes.iter().find(|it| it["key"] == "keeping the cache warm").unwrap();
    let total: f64 = causes.iter().map(|it| it["usd"].as_f64().unwrap()).sum();
    assert!(renewals["usd"].as_f64() > Some(0.0), "{renewals}");
    assert!((pulse["cost_usd"].as_f64().unwrap() - total).abs() < 1e-4, "{pulse} against {total}");

    // The cost line remembers the real time of the last response.
    fs_err::remove_dir_all(sandbox.octet_home().join("state/pulse-line")).unwrap();
    codex.model().script([Step::say("second answer").usage(LARGE)]);
    let screen = window.ask("back again", "for keeping the cache warm)");
    println!("{screen}");
    window.wait_for("Kept the cache warm for about $");
    assert!(!screen.contains("Hook failed"), "{screen}");
    assert!(!codex.model().last_request().contains("cache warm"));
    assert_eq!(codex.model().requests(Kind::Main).len(), 2);

    window.ask("$oct-warm off", "Stopped keeping the cache warm: you asked for that.");
    kept.wait_for_the_end();
    assert_eq!(codex.model().requests(Kind::KeepWarm).len(), 1);
    assert!(!sandbox.octet_home().join("errors.log").exists());
}

#[test]
fn terminal_a_miss_while_a_turn_waits_or_an_answer_that_runs_on_is_the_last_request() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "cache-age-gate"]);
    codex.model().script_keep_warm([Step::say(".").usage(Usage { input: 200_000, ..Usage::NONE })]);
    let window = codex.open();
    let kept = Kept::new(&sandbox, &codex, &window, "first answer");
    let escalate = r#"await tools.exec_command({cmd: "true", sandbox_permissions: "require_escalated", justification: "May I?"})"#;
    codex.model().script([Step::code(escalate).usage(LARGE), Step::say("second answer")]);
    window.send("go on");
    window.wait_for("May I?");
    wait_until("the log of that response", || {
        sandbox.read(&kept.log).matches(r#""type":"token_usage_record""#).count() == 2
    });

    kept.pause();

    kept.wait_for_the_end();
    window.keys(&["Enter"]);
    window.wait_for("second answer");
    window.wait_until_idle();
    window.ask("and now", "Stopped keeping the cache warm: a request missed the cache");
    assert_eq!(codex.model().requests(Kind::KeepWarm).len(), 1);

    window.clear("second answer");
    codex.model().script_keep_warm([Step::say("and so on, ".repeat(100)).endless()]);
    let kept = Kept::new(&sandbox, &codex, &window, "third answer");
    kept.pause();
    kept.wait_for_the_end();
    window.ask("and then", "Stopped keeping the cache warm: an answer ran on and was cut off");
    assert_eq!(codex.model().requests(Kind::KeepWarm).len(), 2);
}

#[test]
fn terminal_nothing_is_sent_once_the_user_has_left_switched_off_or_uninstalled() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "cache-age-gate"]);
    // Codex usually keeps a thread that has been left for a minute.
    codex.add_config("thread_unload_delay_secs = 8\n");
    // This setting is the user's word for Claude Code alone.
    sandbox.configure("cache-age-gate.keep_warm", "3");
    let octet = |line: &str| sandbox.run(sandbox.bin("octet"), line.split(' ')).output().success();
    let ends_unsent = |kept: Kept| {
        kept.pause();
        kept.wait_for_the_end();
        assert_eq!(codex.model().requests(Kind::KeepWarm).len(), 0);
    };

    let window = codex.open();
    let kept = Kept::new(&sandbox, &codex, &window, "first answer");
    window.clear("first answer");
    // Only an answer shows that the daemon has the new thread.
    codex.model().script([Step::say("an answer elsewhere")]);
    window.ask("another task", "an answer elsewhere");
    ends_unsent(kept);

    let kept = Kept::new(&sandbox, &codex, &window, "second answer");
    drop(window);
    ends_unsent(kept);

    let window = codex.open();
    let kept = Kept::new(&sandbox, &codex, &window, "third answer");
    octet("off");
    ends_unsent(kept);
    octet("on");
    window.clear("third answer");

    // The programs and their state stay for the other host.
    sandbox.install(&["--only", "cache-age-gate", "--host", "claude"]).success();
    let kept = Kept::new(&sandbox, &codex, &window, "fourth answer");
    octet("uninstall --host codex");
    ends_unsent(kept);
}

#[test]
fn terminal_it_stops_near_the_limit_and_says_why_it_cannot_work_off_the_daemon() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "cache-age-gate"]);
    let window = codex.open();
    let kept = Kept::new(&sandbox, &codex, &window, "first answer");
    let reset = sandbox.now().unix_timestamp() + 3600;
    codex.model().script([Step::say("second answer").usage(LARGE).limit(90, reset)]);
    window.ask("go on", "second answer");
    kept.pause();
    kept.wait_for_the_end();
    window.ask("and now", "Stopped keeping the cache warm: your usage limit is near.");

    let apart = codex.open_with(&["--no-daemon"], Window::WIDTH);
    codex.model().script([Step::say("third answer").usage(LARGE)]);
    apart.ask("go", "third answer");
    apart.ask("$oct-warm 2h", "cannot be kept warm, because it is not on Codex's daemon");
    assert_eq!(codex.model().requests(Kind::KeepWarm).len(), 0);
    assert_eq!(codex.model().requests(Kind::Main).len(), 4);
}
