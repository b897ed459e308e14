//! Checks what `tune` predicts against a bill.
//!
//! A [`Recording`] is played through a real host that has Octet installed, and every request is billed by
//! prefix caching. The host's own log of that is the history that `octet tune` is given. The same
//! recording is then played with the settings of each preset.

mod history;
mod player;
mod prefix_cache;
mod recording;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Value, json};
use time::OffsetDateTime;

pub use self::recording::{RecordedCall, RecordedResult, RecordedTurn, Recording};
use self::{history::Clock, player::Player};
use crate::{Claude, Codex, Host, Kind, Run, Sandbox, Usage};

/// These settings act in a real pause or in a window, and a play has neither. Tune leaves out any that
/// a variable has fixed.
const FIXED: [(&str, &str); 4] = [
    ("OCTET_CACHE_AGE_GATE_KEEP_WARM", "0"),
    ("OCTET_COMPACT_QUEUE_AUTO", "false"),
    ("OCTET_COMPACT_QUEUE_CLAUDE_IDLE_AT", "none"),
    ("OCTET_COMPACT_QUEUE_CODEX_IDLE_AT", "none"),
];

/// What the proof has to know of a host's provider.
pub trait Billed: Host {
    const CACHE_LASTS: Duration;

    /// Sets the host up as a subscriber has it.
    fn prepare(&self);

    /// Plays a turn of this session, or of a new one, and returns the session's id.
    fn turn(&self, session: Option<&str>, prompt: &str) -> String {
        session.map_or_else(|| self.ask(prompt), |id| self.resume(id, prompt)).session_id
    }

    /// In dollars per million tokens: input, cache reads, short and long cache writes, and output.
    fn rates(prompt: u64) -> [f64; 5];
}

impl Billed for Claude {
    const CACHE_LASTS: Duration = Duration::from_secs(3600);

    fn prepare(&self) {
        self.add_settings(json!({"model": "claude-opus-5-6", "promptCacheTtl": "1h"}));
        // The host leaves this off at any address but its provider's.
        self.add_settings(json!({"env": {"ENABLE_TOOL_SEARCH": "true"}}));
        self.allow("Bash(cat *)");
    }

    /// With this flag the host asks for suggestions as it does in a window, unless a setting forbids
    /// them. The variable that forces them would beat that setting.
    fn turn(&self, session: Option<&str>, prompt: &str) -> String {
        let run = self.run(&["-p", "--prompt-suggestions", "--permission-mode", "default"]);
        let run = run.args(["--output-format", "stream-json", "--verbose"]);
        let run = run.args(session.into_iter().flat_map(|id| ["--resume", id]));
        let events = run.stdin(prompt).output().success().stdout;
        let first: Value = serde_json::from_str(events.lines().next().unwrap()).unwrap();
        first["session_id"].as_str().unwrap().to_owned()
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

/// Of one preset.
#[derive(Clone, Debug)]
pub struct Proof {
    pub preset: String,
    pub untuned: Bill,
    pub tuned: Bill,
    /// What `usage-checkup tune` said of the untuned run.
    pub advice: Value,
    /// What `usage-checkup savings` said after the tuned run.
    pub review: Value,
}

#[derive(Clone, Copy, Debug)]
pub struct Bill {
    pub usd: f64,
    pub requests: usize,
    pub compactions: usize,
    pub suggestions: usize,
    pub carry_overs: usize,
    pub largest_request: u64,
}

impl Proof {
    pub fn predicted_percent(&self) -> f64 {
        self.advice["saving_percent"].as_f64().unwrap()
    }

    pub fn billed_percent(&self) -> f64 {
        100.0 * (1.0 - self.tuned.usd / self.untuned.usd)
    }

    /// In percentage points.
    pub fn gap(&self) -> f64 {
        (self.predicted_percent() - self.billed_percent()).abs()
    }
}

/// Plays the recording untuned, and once for each of these presets that has settings of its own.
pub fn run<H: Billed>(recording: &Recording, presets: &[&str]) -> Vec<Proof> {
    let sandbox = Sandbox::new();
    let host = H::new(&sandbox);
    host.prepare();
    sandbox.install(&[]).success();
    host.trust_hooks();
    let first = play(&sandbox, &host, recording);
    history::make(&sandbox, &host.transcript(&first.session), &first.session, &first.clock);

    let command = |name: &str, args: &[&str]| {
        let mut command = sandbox.command(sandbox.bin(name));
        command.args(args).envs(FIXED);
        Run::new(command).output().success()
    };
    let mut proofs: Vec<Proof> = Vec::new();
    for &preset in presets {
        let advice = command("usage-checkup", &["tune", "--preset", preset, "--json"]).json()
            [H::NAME]
            .take();
        if let Some(same) = proofs.iter().find(|it| it.advice["settings"] == advice["settings"]) {
            proofs.push(Proof { preset: preset.into(), advice, ..same.clone() });
            continue;
        }
        command("octet", &["tune", "--preset", preset, "--yes"]);
        let Played { bill: tuned, session, .. } = play(&sandbox, &host, recording);
        let review = command("usage-checkup", &["savings", "--json"]).json()["tunes"][0].take();
        proofs.push(Proof { preset: preset.into(), untuned: first.bill, tuned, advice, review });

        command("octet", &["tune", "--undo"]);
        history::forget(&sandbox, &host.transcript(&session));
    }
    proofs
}

struct Played {
    bill: Bill,
    session: String,
    clock: Clock,
}

fn play<H: Billed>(sandbox: &Sandbox, host: &H, recording: &Recording) -> Played {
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
        session = Some(host.turn(session.as_deref(), &prompt));
    }
    let session = session.expect("a recording has a turn");
    history::as_if_in_a_window(sandbox, &host.transcript(&session));
    let is_carry_over =
        |entry: &&Value| entry["session"] == *session && entry["action"]["carried"].is_object();
    let carry_overs = sandbox.journal().iter().filter(is_carry_over).count();
    let bill = add_up::<H>(&player.lock().unwrap().bill, carry_overs);
    Played { bill, session, clock }
}

fn add_up<H: Billed>(requests: &[(Kind, Usage)], carry_overs: usize) -> Bill {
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
    let count = |wanted: Kind| requests.iter().filter(|(kind, _)| *kind == wanted).count();
    Bill {
        usd: requests.iter().map(cost).sum(),
        requests: requests.len(),
        compactions: count(Kind::Compaction),
        suggestions: count(Kind::Suggestion),
        carry_overs,
        largest_request: requests.iter().map(|(_, usage)| size(usage)).max().unwrap_or_default(),
    }
}
