//! `step`: Claude Code's mod says what has happened, and is told what to do and to draw.

use std::{path::PathBuf, process::Command};

use anyhow::Result;
use octet_cli as cli;
use octet_common::{
    Home, SessionId, Span, Timestamp, env,
    settings::Settings,
    text::{clip, printable},
};
use octet_host::Host;
use octet_pricing::Usage;
use octet_session::state::OfSession;
use octet_session::{
    compaction::{Queue, Request, Route, State, WhenIdle},
    hook::Invocation,
};
use octet_transcript::Depth;
use serde::{Deserialize, Serialize};

use crate::{
    NAME,
    live_session::LiveSession,
    machine::Input,
    notify,
    offer::{self, Next},
    words,
};

const RESULT_STAYS: Span = Span::minutes(15);

#[derive(Deserialize)]
struct Message {
    session: SessionId,
    /// No turn and no compaction is running.
    idle: bool,
    /// Somebody may see the row.
    attended: bool,
    /// cache-age-gate is installed too.
    #[serde(default)]
    can_keep_warm: bool,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Look,
    /// A turn has begun, or has ended without an answer.
    Turn,
    Press {
        key: Key,
    },
    Compacted {
        after: Option<u64>,
        usage: Option<Counts>,
    },
    Refused,
    Failed {
        reason: String,
    },
    End,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Key {
    Now,
    Always,
    Mute,
    Cancel,
    /// The mod passes this one on to cache-age-gate.
    Warm,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
}

#[derive(Default, Serialize)]
struct Orders {
    /// Ask again when this file changes, and at this time in milliseconds.
    file: PathBuf,
    wake: Option<i64>,
    row: Option<Row>,
    /// The instructions, which may be empty, of a compaction to start.
    compact: Option<String>,
    /// For the terminal to show, since the desktop has not.
    notify: Option<String>,
}

#[derive(Serialize)]
struct Row {
    text: String,
    buttons: &'static [Button],
    /// How to act on it.
    hint: Option<&'static str>,
}

/// It has no hotkey, since the host would press it when a prompt starts with that key.
#[derive(Serialize)]
struct Button {
    key: Key,
    label: &'static str,
}

/// The first spends nothing, since Enter presses it once the row has the keyboard.
const OFFER: &[Button] = &[
    Button { key: Key::Cancel, label: "Not now" },
    Button { key: Key::Now, label: "Compact now" },
    Button { key: Key::Always, label: "Always in this session" },
    Button { key: Key::Mute, label: "Mute" },
    Button { key: Key::Warm, label: "Keep warm for 2h" },
];
const OFFER_WITHOUT_WARM: &[Button] = OFFER.split_at(OFFER.len() - 1).0;
const OFFER_HINT: &str = "To accept, send /oct-compact. For a button, press Ctrl+X and then Tab, move with Tab, and press Enter.";

const CANCEL: &[Button] = &[Button { key: Key::Cancel, label: "Cancel" }];
const CANCEL_HINT: &str = "To cancel, press Ctrl+X, Tab and Enter.";

/// A one-shot `claude -p` is gone before the mod could act. Only its command line tells it from a
/// session that lives on.
pub fn exits_after_the_answer(hook: &Invocation) -> bool {
    let Some(pid) = env("CLAUDE_PID").filter(|_| !hook.is_attended()) else { return false };
    let line = match cfg!(target_os = "linux") {
        true => std::fs::read(format!("/proc/{pid}/cmdline")),
        false => Command::new("ps").args(["-o", "args=", "-p", &pid]).output().map(|it| it.stdout),
    };
    let line = String::from_utf8_lossy(&line.unwrap_or_default()).into_owned();
    line.split(['\0', ' ', '\n']).any(|word| ["-p", "--print"].contains(&word))
        && !line.contains("--input-format")
}

pub fn step(home: &Home, settings: &Settings) -> Result<()> {
    let message: Message = octet_common::json::parse(&octet_cli::input::from_host(1 << 20, 1024)?)?;
    octet_session::ensure_from_mod(&message.session)?;
    let record = Queue::of(home, &message.session);
    let path = record.load().transcript.unwrap_or_default();
    let session =
        LiveSession { home, settings, host: Host::Claude, id: message.session.clone(), path };
    let mut orders = Orders { file: record.path().to_owned(), ..Orders::default() };
    if !settings.is_off(NAME) {
        session.tolerate(
            take(&session, &message.event).and_then(|()| decide(&session, &message, &mut orders)),
        );
    }
    cli::print_json(&orders)
}

fn take(session: &LiveSession, event: &Event) -> Result<()> {
    let apply = |input| session.apply(input).map(drop);
    match event {
        Event::Look => Ok(()),
        Event::Turn => {
            session.edit(|queue| {
                queue.route = Some(Route::Mod);
                queue
                    .request
                    .iter_mut()
                    .for_each(|request| request.seen = !request.state.is_open());
            })?;
            offer::close(session)?;
            apply(Input::Resumed)
        }
        Event::Press { key: Key::Now } => match offer::advance(session)? {
            Next::Show { .. } => offer::accept(session),
            _ => Ok(()),
        },
        Event::Press { key: Key::Always } => offer::choose(session, WhenIdle::Always),
        Event::Press { key: Key::Mute } => offer::choose(session, WhenIdle::Mute),
        Event::Press { key: Key::Warm } => offer::close(session).map(drop),
        Event::Press { key: Key::Cancel } if offer::close(session)? => Ok(()),
        Event::Press { key: Key::Cancel } => apply(Input::Cancel),
        Event::Compacted { after, usage } => {
            let usage = usage.as_ref().map(|counts| Usage {
                input: counts.input_tokens,
                output: counts.output_tokens,
                cache_read: counts.cache_read_input_tokens,
                write_short: counts.cache_creation_input_tokens,
                ..Usage::default()
            });
            apply(Input::Recorded {
                after: *after,
                usd: usage.and_then(|usage| session.cost(&usage)),
            })
        }
        Event::Refused => apply(Input::Refused),
        Event::Failed { reason } => {
            session.settled()?;
            // The host puts the names of the mod and of its call in front.
            let reason =
                reason.split_once("Error during compaction: ").map_or(&**reason, |it| it.1);
            apply(Input::Fault(clip(&printable(reason), 200)))
        }
        Event::End if !session.record().path().exists() => Ok(()),
        Event::End => {
            session.edit(|queue| queue.route = None)?;
            apply(Input::Cancel)
        }
    }
}

fn decide(session: &LiveSession, message: &Message, orders: &mut Orders) -> Result<()> {
    let millis = |time: Timestamp| Some(time.millis());
    let now = Timestamp::now();
    if message.idle && message.attended {
        match offer::advance(session)? {
            Next::Nothing => {}
            Next::WaitUntil(time) => orders.wake = millis(time),
            Next::Show { text, until, is_new } => {
                if is_new && session.read(Depth::Latest)?.cache_lifetime() >= offer::NOTIFY_FROM {
                    let news = format!("{}: {text}", session.title());
                    if notify::has_buttons(session.settings) {
                        crate::route::detach(session, notify::JOB)?;
                    } else if !notify::show(session.settings, &news) {
                        orders.notify = Some(news);
                    }
                }
                orders.wake = millis(until.min(now + Span::seconds(20)));
                orders.row = Some(Row {
                    text: format!("◇ {text}"),
                    buttons: if message.can_keep_warm { OFFER } else { OFFER_WITHOUT_WARM },
                    hint: Some(OFFER_HINT),
                });
                return Ok(());
            }
        }
    }
    let mut queue = session.record().load();
    // While the mod compacts, its own report is the better one.
    if message.idle || queue.state() != Some(&State::Compacting) {
        queue = session.settled()?;
    }
    if message.idle && queue.state() == Some(&State::Queued { due: true }) {
        orders.compact =
            session.start()?.map(|request| words::instructions(&request).unwrap_or_default());
        queue = session.record().load();
    }
    let is_current = |request: &Request| {
        request.state.is_open() || (!request.seen && now - request.changed < RESULT_STAYS)
    };
    let Some(request) = queue.request.filter(is_current) else { return Ok(()) };
    let (mark, buttons, again): (_, &[_], _) = match request.state {
        State::Queued { .. } => ('◇', CANCEL, None),
        State::Compacting => ('◆', &[], Some(now + Span::seconds(1))),
        State::Compacted { .. } => ('✓', &[], Some(request.changed + RESULT_STAYS)),
        _ => ('✗', &[], Some(request.changed + RESULT_STAYS)),
    };
    orders.wake = orders.wake.into_iter().chain(again.and_then(millis)).min();
    let hint = (!buttons.is_empty()).then_some(CANCEL_HINT);
    orders.row = Some(Row { text: format!("{mark} {}", words::describe(&request)), buttons, hint });
    Ok(())
}
