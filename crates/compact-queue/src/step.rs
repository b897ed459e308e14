//! `step`: the mod says what has happened, and is told what to do and to draw.

use anyhow::Result;
use octet_common::{
    Span, Timestamp,
    settings::catalog,
    text::{clip, printable},
};
use octet_pricing::Usage;
use octet_session::{
    Session,
    compaction::{Queue, Request, Route, State},
    envelope::{Button, Key, Orders, Rest, Row},
    state::OfSession,
};
use serde::Deserialize;

use crate::{
    NAME,
    machine::Input,
    notify,
    offer::{self, Next},
    queue, shed, words,
};

const RESULT_STAYS: Span = Span::minutes(15);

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

#[derive(Deserialize)]
pub struct Report {
    /// No turn and no compaction is running.
    #[serde(default)]
    idle: bool,
    /// Somebody may see the row.
    #[serde(default)]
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
    Shed(shed::Request),
    /// A thread is about to begin.
    Tools,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
}

pub fn orders(session: &Session, report: Report) -> Result<Orders> {
    if let Event::Shed(request) = &report.event {
        return shed::orders(session, request);
    }
    let mut orders = Orders {
        watch: vec![Queue::KIND.of(session.home, &session.id).path(), session.home.config()],
        keep_warm: matches!(report.event, Event::Press { key: Key::Warm }),
        ..Orders::default()
    };
    if session.settings.is_off(NAME) {
        return Ok(Orders { rest: Some(Rest::default()), ..orders });
    }
    if matches!(report.event, Event::Tools) {
        let defer = session.settings.get(&catalog::DEFERRED_TOOLS);
        return Ok(Orders { defer, ..Orders::default() });
    }
    session.tolerate(
        take(session, &report.event).and_then(|()| decide(session, &report, &mut orders)),
    );
    Ok(orders)
}

fn take(session: &Session, event: &Event) -> Result<()> {
    let input = match event {
        Event::Look | Event::Shed(_) | Event::Tools => return Ok(()),
        Event::Press { key } => return offer::press(session, *key),
        Event::Turn => {
            queue::edit(session, note_turn)?;
            Input::Resumed
        }
        Event::Compacted { after, usage } => {
            let usage = usage.as_ref().map(|counts| Usage {
                input: counts.input_tokens,
                output: counts.output_tokens,
                cache_read: counts.cache_read_input_tokens,
                write_short: counts.cache_creation_input_tokens,
                ..Usage::default()
            });
            Input::Recorded {
                after: *after,
                usd: usage.and_then(|usage| queue::cost(session, &usage)),
            }
        }
        Event::Refused => Input::Refused,
        Event::Failed { reason } => {
            queue::settled(session)?;
            // The host puts the names of the mod and of its call in front.
            let reason =
                reason.split_once("Error during compaction: ").map_or(&**reason, |it| it.1);
            Input::Fault(clip(&printable(reason), 200))
        }
        Event::End => {
            if session.load::<Queue>().route.is_some() {
                queue::edit(session, |queue| queue.route = None)?;
            }
            Input::Cancel
        }
    };
    queue::apply(session, input).map(drop)
}

/// A turn shows that the mod is running, and takes an offer or a result off the row.
fn note_turn(queue: &mut Queue) {
    queue.route = Some(Route::Mod);
    if let Some(request) = &mut queue.request {
        request.seen = !request.state.is_open();
    }
    if let Some(offer) = &mut queue.offer {
        offer.is_open = false;
    }
}

fn decide(session: &Session, report: &Report, orders: &mut Orders) -> Result<()> {
    if report.idle && report.attended {
        match offer::advance(session)? {
            Next::Nothing => {}
            Next::WaitUntil(time) => orders.wake = Some(time.millis()),
            Next::Show { text, until, is_new } => {
                if is_new {
                    orders.notify = notify::announce(session, &text)?;
                }
                orders.wake = Some(until.min(session.now + Span::seconds(20)).millis());
                orders.row = Some(Row {
                    text: format!("◇ {text}"),
                    buttons: if report.can_keep_warm { OFFER } else { OFFER_WITHOUT_WARM },
                    hint: Some(OFFER_HINT),
                });
                return Ok(());
            }
        }
    }
    // While the mod compacts, its own report is the better one.
    if report.idle || session.load::<Queue>().state() != Some(&State::Compacting) {
        queue::settled(session)?;
    }
    if report.idle && session.load::<Queue>().state() == Some(&State::Queued { due: true }) {
        orders.compact =
            queue::start(session)?.map(|request| words::instructions(&request).unwrap_or_default());
    }
    let is_current = |request: &Request| {
        request.state.is_open() || (!request.seen && session.now - request.changed < RESULT_STAYS)
    };
    match session.load::<Queue>().request.filter(is_current) {
        Some(request) => draw(&request, session.now, orders),
        None => orders.rest = rest(session)?,
    }
    Ok(())
}

fn draw(request: &Request, now: Timestamp, orders: &mut Orders) {
    let (mark, buttons, again): (_, &[_], _) = match request.state {
        State::Queued { .. } => ('◇', CANCEL, None),
        State::Compacting => ('◆', &[], Some(now + Span::seconds(1))),
        State::Compacted { .. } => ('✓', &[], Some(request.changed + RESULT_STAYS)),
        _ => ('✗', &[], Some(request.changed + RESULT_STAYS)),
    };
    orders.wake = orders.wake.into_iter().chain(again.map(Timestamp::millis)).min();
    let hint = (!buttons.is_empty()).then_some(CANCEL_HINT);
    orders.row = Some(Row { text: format!("{mark} {}", words::describe(request)), buttons, hint });
}

/// If a turn would change nothing in the queue, all that can come of it is an offer.
fn rest(session: &Session) -> Result<Option<Rest>> {
    let mut after_a_turn = session.load::<Queue>();
    note_turn(&mut after_a_turn);
    if after_a_turn != session.load() {
        return Ok(None);
    }
    Ok(Some(Rest { until: Some(offer::earliest(session)?.millis()) }))
}
