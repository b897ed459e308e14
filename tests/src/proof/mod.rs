//! Checks what `tune` predicts against a bill.
//!
//! A [`Recording`] is played through a real host, and every request is billed by prefix caching. The
//! host's own log of that is the history that `octet tune` is given. The same recording is then played
//! with the settings that it applied.

mod player;
mod prefix_cache;
mod recording;

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::Value;
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use self::player::Player;
pub use self::recording::{RecordedCall, RecordedResult, RecordedTurn, Recording};
use crate::{Claude, Codex, Host, Kind, Sandbox, Usage, fixture::stamp, release_bin};

/// What the proof has to know of a host's provider.
pub trait Billed: Host {
    const CACHE_LASTS: Duration;

    /// Sets the host up as a subscriber has it.
    fn prepare(&self);

    /// In dollars per million tokens: input, cache reads, short and long cache writes, and output.
    fn rates(prompt: u64) -> [f64; 5];
}

impl Billed for Claude {
    const CACHE_LASTS: Duration = Duration::from_secs(3600);

    fn prepare(&self) {
        self.add_settings(serde_json::json!({"model": "claude-opus-5-6", "promptCacheTtl": "1h"}));
        self.allow("Bash(cat *)");
    }

    fn rates(_: u64) -> [f64; 5] {
        [4.0, 0.2, 5.0, 8.0, 20.0]
    }
}

impl Billed for Codex {
    const CACHE_LASTS: Duration = Duration::from_secs(1800);

    /// Under this name, the provider compacts on its server.
    fn prepare(&self) {
        self.add_config("[model_providers.scripted]\nname = \"OpenAI\"\n");
    }

    fn rates(prompt: u64) -> [f64; 5] {
        if prompt > 272_000 { [4.0, 0.2, 5.0, 10.0, 15.0] } else { [2.0, 0.1, 2.5, 5.0, 10.0] }
    }
}

#[derive(Debug)]
pub struct Proof {
    pub untuned: Bill,
    pub tuned: Bill,
    /// What `usage-checkup tune` said of the untuned run.
    pub advice: Value,
    pub predicted_percent: f64,
    /// What `usage-checkup savings` said after the tuned run.
    pub review: Value,
}

#[derive(Debug)]
pub struct Bill {
    pub usd: f64,
    pub requests: usize,
    pub compactions: usize,
    pub largest_request: u64,
}

impl Proof {
    pub fn billed_percent(&self) -> f64 {
        100.0 * (1.0 - self.tuned.usd / self.untuned.usd)
    }
}

/// When a turn really began, and how long all pauses up to it would have taken.
type Clock = Vec<(OffsetDateTime, Duration)>;

pub fn run<H: Billed>(recording: &Recording) -> Proof {
    let sandbox = Sandbox::new();
    let host = H::new(&sandbox);
    host.prepare();
    let (untuned, session, clock) = play(&sandbox, &host, recording);
    make_history(&sandbox, &host.transcript(&session), &session, &clock);

    let checkup = |args: &[&str]| {
        sandbox
            .run(release_bin("usage-checkup"), args.iter().copied())
            .arg("--json")
            .output()
            .success()
            .json()
    };
    let mut advice = checkup(&["tune"])[H::NAME].take();
    assert_eq!(advice["automatic"], false, "the automatic rule does not act in a headless session");
    // These act in a real pause, and the played ones take no time.
    advice["keep_warm"] = 0.into();
    advice["idle_compact_at"] = Value::Null;
    let predicted = checkup(&["tune", "--try", &advice.to_string()])[H::NAME]["saving_percent"]
        .as_f64()
        .unwrap();
    sandbox.run(release_bin("octet"), ["tune", "--yes"]).output().success();

    let (tuned, ..) = play(&sandbox, &host, recording);
    let review = checkup(&["savings"])["tunes"][0].take();
    Proof { untuned, tuned, advice, predicted_percent: predicted, review }
}

fn play<H: Billed>(sandbox: &Sandbox, host: &H, recording: &Recording) -> (Bill, String, Clock) {
    let player = Arc::new(Mutex::new(Player::new(sandbox, H::NAME == "claude")));
    let directing = player.clone();
    host.model().answer_with(move |request| directing.lock().unwrap().answer(request));

    let (mut session, mut clock, mut paused) = (None::<String>, Clock::new(), Duration::ZERO);
    for turn in &recording.turns {
        let prompt = {
            let mut player = player.lock().unwrap();
            assert!(player.calls.is_empty(), "the host ended a turn early");
            player.calls.extend(turn.calls.iter().cloned());
            if turn.pause_before > H::CACHE_LASTS {
                player.cache.expire();
            }
            player.text(turn.prompt)
        };
        paused += turn.pause_before;
        clock.push((OffsetDateTime::now_utc(), paused));
        session = Some(
            session.map_or_else(|| host.ask(&prompt), |id| host.resume(&id, &prompt)).session_id,
        );
    }
    let bill = add_up::<H>(&player.lock().unwrap().bill);
    (bill, session.expect("a recording has a turn"), clock)
}

fn add_up<H: Billed>(requests: &[(Kind, Usage)]) -> Bill {
    let size = |usage: &Usage| {
        usage.input + usage.cache_read + usage.cache_write_5m + usage.cache_write_1h
    };
    let cost = |(_, usage): &(Kind, Usage)| {
        let counts = [
            usage.input,
            usage.cache_read,
            usage.cache_write_5m,
            usage.cache_write_1h,
            usage.output,
        ];
        counts
            .iter()
            .zip(H::rates(size(usage)))
            .map(|(tokens, rate)| *tokens as f64 * rate / 1e6)
            .sum::<f64>()
    };
    Bill {
        usd: requests.iter().map(cost).sum(),
        requests: requests.len(),
        compactions: requests.iter().filter(|(kind, _)| *kind == Kind::Compaction).count(),
        largest_request: requests.iter().map(|(_, usage)| size(usage)).max().unwrap_or_default(),
    }
}

/// Turns the played session into the history of a user who had it twice, with its recorded pauses.
fn make_history(sandbox: &Sandbox, log: &Path, session: &str, clock: &Clock) {
    let side_log = log.with_extension("").join("subagents/model-calls/calls.jsonl.record");
    let length = clock.last().unwrap().1 + Duration::from_secs(2 * 86_400);
    let twin = format!("{}0000", &session[..session.len() - 4]);
    for path in [log, &side_log].into_iter().filter(|path| path.exists()) {
        let text = sandbox.read(path);
        let earlier =
            ["msg_", "req_", "resp_"].iter().fold(text.replace(session, &twin), |text, start| {
                text.replace(&format!("\"{start}"), &format!("\"{start}0"))
            });
        sandbox.write(path, retimed(&text, clock, length));
        sandbox.write(
            path.to_str().unwrap().replace(session, &twin),
            retimed(&earlier, clock, length * 2),
        );
    }
}

fn retimed(log: &str, clock: &Clock, ago: Duration) -> String {
    let key = "\"timestamp\":\"";
    let mut parts = log.split(key);
    let mut text = parts.next().unwrap().to_owned();
    for (time, rest) in parts.map(|part| part.split_at(24)) {
        let time = OffsetDateTime::parse(time, &Rfc3339).unwrap();
        let paused = clock
            .iter()
            .rfind(|(began, _)| *began <= time)
            .map_or(Duration::ZERO, |(_, paused)| *paused);
        text += &format!("{key}{}{rest}", stamp(time + paused - ago));
    }
    text
}
