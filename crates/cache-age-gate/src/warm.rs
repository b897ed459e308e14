//! Keeping a cache warm: when the mod is to send a request of one token, and when to stop.

use anyhow::Result;
use octet_common::{Span, Timestamp, settings::catalog, text::count};
use octet_policy::warm::{self, MAX_REQUESTS, MIN_TOKENS, NEAR_THE_LIMIT};
use octet_session::warmth::{Pause, Warmth};
use serde::{Deserialize, Serialize};

use crate::claude_mod::LiveSession;

const USUAL_WISH: Span = Span::minutes(120);
const LONGEST_WISH: Span = Span::minutes(12 * 60);
/// While the model works, the log may not yet show the request that last used the cache.
const LOOK_AGAIN: Span = Span::seconds(30);

#[derive(Deserialize)]
pub struct Situation {
    /// The model is at work. A turn that waits for a tool counts as a pause.
    is_working: bool,
    is_in_turn: bool,
    /// The host can repeat the start of a request only once it has sent one.
    #[serde(default)]
    is_just_resumed: bool,
    /// The fullest of the usage limits, if the account has any.
    limit_percent: Option<f64>,
    news: News,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum News {
    None,
    /// The arguments of `/oct-warm`.
    Wish {
        words: String,
    },
    Slept,
    /// `cache_read` is `None` if the request failed.
    Answered {
        cache_read: Option<u64>,
    },
}

#[derive(Default, Serialize)]
pub struct Orders {
    send: bool,
    /// Ask again at this time, in milliseconds.
    wake: Option<i64>,
    say: Option<String>,
}

pub fn orders(session: &LiveSession, situation: &Situation) -> Result<Orders> {
    let record = Warmth::of(session.home, &session.id);
    let is_wish = matches!(situation.news, News::Wish { .. });
    if session.is_off() {
        return Ok(Orders {
            say: is_wish.then(|| "cache-age-gate is switched off.".into()),
            ..Orders::default()
        });
    }
    if !is_wish && unasked_requests(session) == 0 && record.load() == Warmth::default() {
        return Ok(Orders::default());
    }
    record.update(|warmth| {
        if warmth.pause.after != session.reading.at {
            warmth.pause = Pause { after: session.reading.at, ..Pause::default() };
        }
        warmth.until = warmth.until.filter(|until| session.now < *until);
        let say = take_news(session, warmth, situation);
        let orders = decide(session, warmth, situation);
        Ok(Orders {
            say: say.into_iter().chain(orders.say).reduce(|a, b| format!("{a} {b}")),
            ..orders
        })
    })
}

/// What `octet tune` has allowed for a pause.
fn unasked_requests(session: &LiveSession) -> u32 {
    session.settings.get(&catalog::KEEP_WARM).0.min(MAX_REQUESTS.into()) as u32
}

/// Returns what to tell the user.
fn take_news(session: &LiveSession, warmth: &mut Warmth, situation: &Situation) -> Option<String> {
    let (reading, pricing) = (&session.reading, session.pricing());
    match &situation.news {
        News::None => None,
        News::Wish { .. } if situation.is_just_resumed => Some(
            "Claude Code can keep a cache warm only once you have sent a prompt in this window."
                .into(),
        ),
        News::Wish { words } => Some(wish(session, warmth, words)),
        News::Slept => warmth.next_at.map(|_| stop(warmth, "the machine has slept")),
        News::Answered { cache_read: None } => Some(stop(warmth, "a request failed")),
        News::Answered { cache_read: Some(read) }
            if !warm::was_hit(*read, reading.usage.prompt()) =>
        {
            let cost = pricing.show(pricing.cold(reading, session.tokens().saturating_sub(*read)));
            Some(stop(warmth, &format!("a request missed the cache, at a cost of about {cost}")))
        }
        News::Answered { .. } => {
            let cost = pricing.show(pricing.warm(reading, session.tokens()));
            Some(format!("Kept the cache warm for about {cost}. To stop: /oct-warm off"))
        }
    }
}

fn stop(warmth: &mut Warmth, reason: &str) -> String {
    warmth.until = None;
    warmth.pause.has_stopped = true;
    format!("Stopped keeping the cache warm: {reason}.")
}

fn wish(session: &LiveSession, warmth: &mut Warmth, words: &str) -> String {
    let length = match words.trim().to_lowercase().as_str() {
        "off" | "stop" => return stop(warmth, "you asked for that"),
        "" => USUAL_WISH,
        text => match text.parse::<Span>() {
            Ok(length) if (Span::minutes(1)..=LONGEST_WISH).contains(&length) => length,
            _ => return format!("/oct-warm takes a time from 1m to {LONGEST_WISH}, or off."),
        },
    };
    let (reading, now) = (&session.reading, session.now);
    let Some(expiry) = reading.cache_expires_at().filter(|expiry| now < *expiry) else {
        return "Nothing is cached now, so there is nothing to keep warm.".into();
    };
    warmth.until = Some(now + length);
    warmth.pause.has_stopped = false;

    let interval = warm::interval(reading.cache_lifetime()).whole_seconds();
    let needed = ((now + length) - expiry).whole_seconds().div_ceil(interval) as u32;
    let requests =
        needed.min(most_requests(session, MAX_REQUESTS).saturating_sub(warmth.pause.requests));
    if needed == 0 {
        return format!(
            "The cache lasts another {} by itself, so no request is needed.",
            expiry - now
        );
    }
    let pricing = session.pricing();
    let cost = pricing.show(f64::from(requests) * pricing.warm(reading, session.tokens()));
    let cold = pricing.show(pricing.cold(reading, session.tokens()));
    let reach = (expiry + Span::seconds(interval as u32 * requests)) - now;
    let length = match requests < needed {
        true => format!("{reach}, which is as far as its cap on requests and cost allows"),
        false => length.to_string(),
    };
    format!(
        "Keeping the cache warm for {length}: at most {}, about {cost} in all. Coming back cold costs {cold}. To stop: /oct-warm off",
        count(requests.into(), "request")
    )
}

fn most_requests(session: &LiveSession, wanted: u32) -> u32 {
    let (reading, tokens, pricing) = (&session.reading, session.tokens(), session.pricing());
    warm::most_requests(wanted, pricing.warm(reading, tokens), pricing.cold(reading, tokens))
}

fn decide(session: &LiveSession, warmth: &mut Warmth, situation: &Situation) -> Orders {
    let now = session.now;
    warmth.next_at = next_request(session, warmth);
    let is_wanted = warmth.until.is_some() || unasked_requests(session) > 0;
    let again = (situation.is_in_turn && is_wanted).then(|| now + LOOK_AGAIN);
    let wait =
        |time: Option<Timestamp>| Orders { wake: time.map(Timestamp::millis), ..Orders::default() };
    match warmth.next_at {
        Some(due) if now < due => wait(Some(due)),
        Some(_) if situation.limit_percent.is_some_and(|percent| percent >= NEAR_THE_LIMIT) => {
            warmth.next_at = None;
            Orders { say: Some(stop(warmth, "your usage limit is near")), ..Orders::default() }
        }
        Some(_) if !situation.is_working => {
            warmth.pause.requests += 1;
            warmth.pause.last_sent = Some(now);
            Orders { send: true, ..Orders::default() }
        }
        _ => wait(again),
    }
}

/// `None` if no request is wanted, allowed or of any use.
fn next_request(session: &LiveSession, warmth: &Warmth) -> Option<Timestamp> {
    let reading = &session.reading;
    let last_use = reading.cached_at().filter(|_| !reading.compacted)?;
    let last_use = warmth.pause.last_sent.map_or(last_use, |sent| sent.max(last_use));
    let expiry = last_use + reading.cache_lifetime();
    let wanted = match warmth.until {
        Some(until) if expiry < until => MAX_REQUESTS,
        _ if session.tokens() >= MIN_TOKENS => unasked_requests(session),
        _ => 0,
    };
    let is_allowed =
        !warmth.pause.has_stopped && warmth.pause.requests < most_requests(session, wanted);
    (is_allowed && session.now < expiry)
        .then(|| last_use + warm::interval(reading.cache_lifetime()))
}
