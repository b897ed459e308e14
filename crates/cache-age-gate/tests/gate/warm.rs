//! Keeping a cache warm. The test plays the mod.

use octet_tests::{Usage, fixture::ClaudeLog};
use serde_json::json;

use super::*;

struct Session {
    sandbox: Sandbox,
    log: ClaudeLog,
}

impl Session {
    /// A 1-hour cache on a model whose write costs 20 reads, with up to two requests allowed unasked.
    fn paused(tokens: u64, minutes: u32) -> Session {
        let sandbox = Sandbox::new();
        sandbox.write(".octet/config.json", r#"{"cache-age-gate": {"keep_warm": 2}}"#);
        let mut log = ClaudeLog::new(&sandbox);
        let usage = Usage { cache_write_1h: tokens, ..Usage::NONE };
        log.model("claude-opus-5").minutes_ago(minutes).prompt("go").answer("done", usage);
        Session { sandbox, log }
    }

    fn tell(&self, news: Value) -> Value {
        let message = json!({
            "event": "warm", "news": news, "is_working": false, "is_in_turn": false, "limit_percent": 40,
            "session": self.log.id(), "transcript": self.log.path(), "cwd": self.sandbox.project(),
        });
        self.sandbox.run(PROGRAM, ["step"]).stdin(message.to_string()).output().success().json()
    }

    fn sends(&self) -> bool {
        self.tell(json!({"kind": "none"}))["send"] == true
    }

    fn wish(&self, words: &str) -> String {
        self.tell(json!({"kind": "wish", "words": words}))["say"].as_str().unwrap().to_owned()
    }

    /// How many requests are sent if each is due as soon as the one before has gone out.
    fn requests_until_it_stops(&self) -> usize {
        let path = format!(".octet/state/warmth/{}.json", self.log.id());
        let forget_the_last = |_: &usize| {
            let mut record: Value = serde_json::from_str(&self.sandbox.read(&path)).unwrap();
            record["state"]["pause"]["last_sent"] = Value::Null;
            self.sandbox.write(&path, record.to_string());
        };
        (0..100).take_while(|_| self.sends()).inspect(forget_the_last).count()
    }
}

#[test]
fn only_a_large_cache_that_is_about_to_expire_is_renewed_unasked() {
    let sends = |(tokens, minutes)| Session::paused(tokens, minutes).sends();
    assert_eq!(
        [(100_000, 51), (99_000, 51), (100_000, 49), (100_000, 61)].map(sends),
        [true, false, false, false]
    );
}

#[test]
fn one_request_is_due_at_a_time_and_a_pause_has_its_cap() {
    let session = Session::paused(200_000, 51);
    assert!(session.sends() && !session.sends());

    let mut session = Session::paused(200_000, 52);
    assert_eq!(session.requests_until_it_stops(), 2);
    session.log.minutes_ago(51).answer("more", Usage { cache_write_1h: 200_000, ..Usage::NONE });
    assert_eq!(session.requests_until_it_stops(), 2);
}

#[test]
fn a_wish_keeps_its_cap_across_look_ins_whatever_a_tune_allows() {
    let mut session = Session::paused(200_000, 55);
    assert!(session.wish("2h").contains("at most 3 requests, about $0.30 in all."));
    let mut look_in = |minutes| {
        let usage = Usage { cache_write_1h: 200_000, ..Usage::NONE };
        session.log.minutes_ago(minutes).answer("more", usage);
        session.tell(json!({"kind": "none"}))
    };
    let orders = [54, 53, 52, 51].map(&mut look_in);
    assert_eq!(orders.each_ref().map(|it| it["send"] == true), [true, true, false, false]);
    assert_eq!(
        orders[2]["say"],
        "Stopped keeping the cache warm: it has reached its cap of 3 requests."
    );
}

#[test]
fn a_request_that_could_cost_more_than_was_said_is_not_sent() {
    // A miss would pass the cap in the first two, and the last has no price.
    for (model, tokens) in
        [("claude-opus-5", 350_000), ("claude-fable-5-1", 200_000), ("house", 200_000)]
    {
        let mut session = Session::paused(200_000, 55);
        session.wish("2h");
        let usage = Usage { cache_write_1h: tokens, ..Usage::NONE };
        session.log.model(model).minutes_ago(52).answer("more", usage);
        let orders = session.tell(json!({"kind": "none"}));
        assert!(orders["say"].as_str().unwrap().contains("more than you were told"), "{model}");
        assert_eq!(orders["send"], false);
    }
}

#[test]
fn the_first_unasked_request_of_a_pause_states_its_cap() {
    let orders = Session::paused(200_000, 51).tell(json!({"kind": "none"}));
    let said = orders["say"].as_str().unwrap();
    assert!(said.contains("at most 2 requests, about $0.20 in all."), "{said}");
    assert!(said.contains("the total stays under $2.70."), "{said}");
}

#[test]
fn a_wish_never_costs_more_than_coming_back_cold() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.model("claude-opus-5").turn(200_000);
    let said = Session { sandbox, log }.wish("2h");
    assert!(said.contains("as far as its cap on requests and cost allows: at most 11 requests, about $1.10 in all. Coming back cold costs $1.25."), "{said}");
}

#[test]
fn sleep_a_failure_a_miss_and_the_user_each_stop_it() {
    for news in [
        json!({"kind": "slept"}),
        json!({"kind": "answered", "cache_read": null}),
        json!({"kind": "answered", "cache_read": 20_000}),
        json!({"kind": "wish", "words": "OFF"}),
    ] {
        let session = Session::paused(200_000, 10);
        session.wish("8h");
        assert!(session.tell(json!({"kind": "none"}))["wake"].is_i64());
        let orders = session.tell(news);
        assert!(orders["say"].as_str().unwrap().starts_with("Stopped"), "{orders}");
        assert!(orders["wake"].is_null() && orders["send"] == false, "{orders}");
    }
}

#[test]
fn turns_are_no_news_while_nobody_wants_it() {
    let session = Session::paused(200_000, 10);
    let rests = || session.tell(json!({"kind": "none"}))["rest"].is_object();
    assert!(!rests());
    session.sandbox.write(".octet/config.json", "{}");
    assert!(rests());
    session.wish("2h");
    assert!(!rests());
    session.wish("off");
    assert!(rests());
}

#[test]
fn a_wish_that_cannot_be_met_says_why() {
    assert!(Session::paused(200_000, 61).wish("").starts_with("Nothing is cached"));
    assert!(Session::paused(200_000, 1).wish("30m").contains("no request is needed"));
    assert_eq!(
        Session::paused(200_000, 1).wish("3 days"),
        "/oct-warm takes a time from 1m to 12h, or off."
    );
}
