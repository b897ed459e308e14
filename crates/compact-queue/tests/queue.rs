//! The real binaries on synthetic transcripts. The test plays the mod.

use octet_tests::{
    Output, Sandbox, Usage, assert_fails_open,
    fixture::{ClaudeLog, CodexLog, Log},
};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_compact-queue");

struct Session {
    sandbox: Sandbox,
    log: ClaudeLog,
}

impl Session {
    /// 300k tokens on a 1-hour cache, last used so long ago.
    fn idle(minutes: u32) -> Session {
        let sandbox = Sandbox::new();
        sandbox.write(".octet/config.json", r#"{"compact-queue": {"notify": false}}"#);
        let mut log = ClaudeLog::new(&sandbox);
        let usage = Usage { cache_read: 299_000, cache_write_1h: 1000, ..Usage::NONE };
        log.minutes_ago(minutes).turn(20_000).prompt("go").answer("done", usage);
        let session = Session { sandbox, log };
        session.step(json!({"event": "turn", "idle": false}));
        session.stop();
        session
    }

    fn run(&self, args: &[&str]) -> Output {
        self.sandbox.run(PROGRAM, args.iter().copied()).output()
    }

    fn stop(&self) {
        self.sandbox.run(PROGRAM, ["on-event"]).stdin(self.log.event("Stop").to_string()).output();
    }

    fn step(&self, mut message: Value) -> Value {
        message["idle"] = (message["idle"] != false).into();
        message["transcript"] = json!(self.log.path());
        (message["session"], message["attended"]) = (self.log.id().into(), true.into());
        self.sandbox.run(PROGRAM, ["step"]).stdin(message.to_string()).output().success().json()
    }

    fn look(&self) -> Value {
        self.step(json!({"event": "look"}))
    }

    fn state(&self) -> Value {
        self.run(&["status", "--json"]).success().json()["state"].take()
    }
}

#[test]
fn of_many_who_ask_at_once_only_one_is_told_to_compact() {
    let session = Session::idle(0);
    session.run(&["queue"]).success();
    assert!(session.look()["compact"].is_null(), "not before an answer");
    session.stop();

    let told = std::thread::scope(|scope| {
        let looks = Vec::from_iter((0..8).map(|_| scope.spawn(|| session.look())));
        looks
            .into_iter()
            .map(|look| look.join().unwrap())
            .filter(|orders| orders["compact"].is_string())
            .count()
    });

    assert_eq!(told, 1);
}

#[test]
fn after_a_crash_the_transcript_says_how_it_ended() {
    let mut session = Session::idle(0);
    session.log.compact(5000).turn(285_000);
    session.run(&["now"]).success();
    session.look();
    assert_eq!(session.state(), "compacting", "an older compaction is no news");

    session.log.compact(19_000);

    assert_eq!(session.look()["row"]["text"], "✓ Compacted 285k → 19k");
    let table = session.run(&["log"]).success().stdout;
    assert!(table.contains("user  warm   about $0.16  285k → 19k"), "{table}");
    assert!(session.run(&["now"]).stderr.contains("just been compacted"));
}

#[test]
fn the_offer_stands_only_in_the_last_minutes_of_the_cache() {
    for (minutes, stands) in [(54, false), (56, true), (61, false)] {
        let orders = Session::idle(minutes).look();
        assert_eq!(
            (!orders["row"].is_null(), orders["wake"].is_null()),
            (stands, minutes > 60),
            "{minutes}"
        );
    }
    let text = "◇ The cache of 300k tokens expires in about 4m. Compact now: about $0.48 in all. Come back cold: $2.40.";
    assert_eq!(Session::idle(56).look()["row"]["text"], text);
}

#[test]
fn the_offer_speaks_in_tokens_for_a_model_without_a_price() {
    let mut session = Session::idle(56);
    let usage = Usage { cache_read: 299_000, cache_write_1h: 1000, ..Usage::NONE };
    session.log.model("house-model").prompt("go").answer("done", usage);
    // A read of 300k, a summary of 5k and a write of 40k, against a write of 300k.
    let prices = "about 135k input tokens' worth in all. Come back cold: 600k input tokens' worth.";
    let text = session.look()["row"]["text"].take();
    assert!(text.as_str().unwrap().ends_with(prices), "{text}");
}

#[test]
fn the_offer_stands_down() {
    let reasons: [fn(&mut Session); 5] = [
        |session| _ = session.log.compact(19_000),
        |session| _ = session.step(json!({"event": "turn", "idle": false})),
        |session| _ = session.run(&["cancel"]),
        |session| _ = session.run(&["mute"]),
        |session| session.sandbox.age(&session.log.path(), 300),
    ];
    for (number, reason) in reasons.into_iter().enumerate() {
        let mut session = Session::idle(56);
        assert!(session.look()["row"].is_object());
        reason(&mut session);
        let orders = session.step(json!({"event": "press", "key": "now"}));
        assert!(orders["row"].is_null() && orders["compact"].is_null(), "{number}: {orders}");
    }
}

#[test]
fn turns_are_no_news_until_there_is_a_request_or_an_offer_could_be_due() {
    let session = Session::idle(1);
    let orders = session.look();
    // The offer on this cache comes after 55 minutes, and the next turn might leave one of five.
    let early_by = orders["wake"].as_i64().unwrap() - orders["rest"]["until"].as_i64().unwrap();
    assert_eq!(early_by, 52 * 60_000);

    let watched = std::path::Path::new(orders["watch"][0].as_str().unwrap());
    let before = session.sandbox.read(watched);
    session.run(&["queue"]).success();
    assert_ne!(session.sandbox.read(watched), before);
    assert!(session.look()["rest"].is_null());
    assert!(Session::idle(56).look()["rest"].is_null(), "a turn has to close the offer");
}

#[test]
fn a_model_cannot_choose_always() {
    let session = Session::idle(56);
    assert!(session.run(&["always"]).stderr.contains("only the user"));
    let press = json!({"session": session.log.id(), "idle": true, "attended": true, "event": "press", "key": "always"});
    let in_its_shell =
        session.sandbox.run(PROGRAM, ["step"]).env("CLAUDE_CODE_SESSION_ID", session.log.id());
    assert_eq!(in_its_shell.stdin(press.to_string()).output().code, 1);
    assert_eq!(session.run(&["status", "--json"]).json()["when_idle"], "ask");
}

#[test]
fn a_focus_is_one_short_printable_line() {
    let session = Session::idle(0);
    let queued = session.run(&["queue", "--json", "--focus", "a\nb\x1b"]).success().json();
    assert_eq!(queued["focus"], "a b");
    assert!(session.run(&["queue", "--focus", &"x".repeat(501)]).stderr.contains("500 characters"));
    assert_eq!(session.run(&["queue", "--json"]).json()["replaced"], true);
}

#[test]
fn the_server_answers_every_request_and_outlives_bad_ones() {
    let call = |arguments| json!({"id": 1, "method": "tools/call", "params": {"name": "queue_compaction", "arguments": arguments}});
    let lines = [
        json!({"id": 1, "method": "server/discover"}).to_string(),
        json!({"method": "notifications/initialized"}).to_string(),
        "{".into(),
        call(json!({"session": "another"})).to_string(),
        call(json!({})).to_string(),
    ];
    let replies =
        Sandbox::new().run(PROGRAM, ["mcp"]).stdin(lines.join("\r\n")).output().success().stdout;
    let causes = ["-32601", "-32700", "unknown field `session`", "calling session is unknown"];
    assert_eq!(
        replies.lines().zip(causes).filter(|(reply, cause)| reply.contains(cause)).count(),
        4,
        "{replies}"
    );
}

fn ask_server(message: Value) -> Output {
    Sandbox::new().run(PROGRAM, ["mcp"]).stdin(message.to_string()).output().success()
}

#[test]
fn a_batch_gets_one_list_with_a_reply_to_each_request() {
    let notification = json!({"method": "notifications/initialized"});
    let batch =
        json!([{"id": 1, "method": "ping"}, notification, 7, {"id": "b", "method": "tools/list"}]);
    let replies = ask_server(batch).json();
    assert_eq!(replies[0], json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
    assert_eq!(replies[1]["error"]["code"], -32600);
    assert_eq!(replies[2]["id"], "b");
    assert_eq!(replies[2]["result"]["tools"][0]["name"], "queue_compaction");
    assert_eq!(replies[3], Value::Null);

    assert_eq!(ask_server(json!([notification])).stdout, "");
    assert_eq!(ask_server(json!([])).json()["error"]["code"], -32600);
}

#[test]
fn an_unknown_tool_is_a_protocol_error() {
    for params in [json!({"name": "compact_now"}), json!({}), Value::Null] {
        let reply = ask_server(json!({"id": 1, "method": "tools/call", "params": params})).json();
        assert_eq!(reply["error"]["code"], -32602, "{reply}");
        assert_eq!(reply.get("result"), None);
    }
}

#[cfg(unix)]
#[test]
fn the_sidecar_relays_any_bytes_and_the_exit_code() {
    let sandbox = Sandbox::new();
    let input = "{\"id\": 1}\r\n\n not JSON \u{0}\n{\"method\":\"turn/completed\",\"params\":{\"threadId\":\"x\"}}\nno end";
    let run = sandbox
        .run(env!("CARGO_BIN_EXE_compact-queue-sidecar"), ["-c", "cat; exit 7", "app-server"]);
    let output = run.env("OCTET_COMPACT_QUEUE_CODEX_PATH", "/bin/sh").stdin(input).output();
    assert_eq!((output.code, output.stdout.as_str()), (7, input));
}

#[test]
fn the_hook_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| ClaudeLog::new(sandbox).turn(400_000).event("Stop"));
    assert_fails_open(PROGRAM, |sandbox| {
        CodexLog::new(sandbox).turn(400_000).event("UserPromptSubmit")
    });
}

#[test]
fn a_tuned_idle_size_accepts_the_offer_unasked() {
    for (size, compacts) in [("300k", true), ("301k", false)] {
        let session = Session::idle(56);
        let config = json!({"compact-queue": {"notify": false, "claude_idle_at": size}});
        session.sandbox.write(".octet/config.json", config.to_string());
        let orders = session.step(json!({"event": "look"}));
        assert_eq!(orders["compact"].is_string(), compacts, "{orders}");
    }
}
