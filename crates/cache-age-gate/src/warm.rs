//! Keeping a cache warm: when a request is to be sent, and when to stop.
//!
//! The mod, or else the [`crate::keeper`], reports its [`Situation`] and carries the orders out.

use anyhow::Result;
use octet_common::{Span, Timestamp, settings::catalog};
use octet_host::Slash;
use octet_policy::warm::{self, MAX_REQUESTS, MIN_TOKENS, NEAR_THE_LIMIT};
use octet_session::{
    Session,
    envelope::{Orders, Rest},
    warmth::{Pause, Warmth, Wish},
};
use serde::Deserialize;

use crate::{
    NAME,
    cap::{self, Cache},
};

const USUAL_WISH: Span = Span::minutes(120);
const LONGEST_WISH: Span = Span::minutes(12 * 60);
/// While the model works, the log may not yet show the request that last used the cache.
const LOOK_AGAIN: Span = Span::seconds(30);

#[derive(Default, Deserialize)]
pub struct Situation {
    /// The model is at work. A turn that waits for a tool counts as a pause.
    pub is_working: bool,
    pub is_in_turn: bool,
    /// The host can repeat the start of a request only once it has sent one.
    #[serde(default)]
    pub is_just_resumed: bool,
    /// The user has chosen another model since the last turn, and that model has nothing cached.
    #[serde(default)]
    pub has_switched_model: bool,
    /// The fullest of the usage limits, if the account has any.
    pub limit_percent: Option<f64>,
    pub news: News,
}

#[derive(Default, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum News {
    #[default]
    None,
    /// The arguments of `/oct-warm`.
    Wish {
        words: String,
    },
    Slept,
    /// The answer ran on, and the keeper has stopped it.
    CutOff,
    /// `cache_read` is `None` if the request failed.
    Answered {
        cache_read: Option<u64>,
        /// The mod's request has room for no answer that would count.
        #[serde(default)]
        output: u64,
    },
}

pub fn orders(session: &Session, situation: &Situation) -> Result<Orders> {
    let is_wish = matches!(situation.news, News::Wish { .. });
    if session.settings.is_off(NAME) {
        let say = is_wish.then(|| "cache-age-gate is switched off.".to_owned());
        return Ok(resting(session, say));
    }
    let known = session.load::<Warmth>();
    if matches!(situation.news, News::None)
        && known.next_at.is_none()
        && !is_wanted(session, &known)
    {
        return Ok(resting(session, None));
    }
    let cache = &Cache { reading: session.reading()?, pricing: session.pricing()? };
    session.update(|warmth: &mut Warmth| {
        start_any_new_pause(warmth, cache);
        warmth.wish.take_if(|wish| wish.until <= session.now);
        warmth.pause.was_wished |= warmth.wish.is_some();
        let say = take_news(session, cache, warmth, situation);
        if !is_wanted(session, warmth) {
            warmth.next_at = None;
            return Ok(resting(session, say));
        }
        let orders = decide(session, cache, warmth, situation);
        Ok(Orders {
            say: say.into_iter().chain(orders.say).reduce(|a, b| format!("{a}\n{b}")),
            ..orders
        })
    })
}

/// Whether the user's wish may still bring a request. This changes nothing.
pub fn is_wished(session: &Session) -> bool {
    session.load::<Warmth>().wish.is_some_and(|wish| !wish.has_stopped && session.now < wish.until)
}

/// Whether it is time for the next one. This changes nothing either.
pub fn is_due(session: &Session) -> Result<bool> {
    let cache = &Cache { reading: session.reading()?, pricing: session.pricing()? };
    let mut warmth = session.load::<Warmth>();
    start_any_new_pause(&mut warmth, cache);
    Ok(next_request(session, cache, &warmth).is_some_and(|due| due <= session.now))
}

/// Ends a wish for a reason that only the sender can see. Returns what to tell the user.
pub fn end(session: &Session, reason: &str) -> Result<String> {
    session.update(|warmth: &mut Warmth| Ok(stop(warmth, reason)))
}

fn start_any_new_pause(warmth: &mut Warmth, cache: &Cache) {
    if warmth.pause.after != cache.reading.at {
        warmth.pause = Pause { after: cache.reading.at, ..Pause::default() };
    }
}

/// Only a wish or another setting can change these orders.
fn resting(session: &Session, say: Option<String>) -> Orders {
    Orders {
        watch: vec![session.home.config()],
        rest: Some(Rest::default()),
        ..Orders::saying(say)
    }
}

fn is_wanted(session: &Session, warmth: &Warmth) -> bool {
    warmth.wish.is_some() || unasked_requests(session) > 0
}

/// What `octet tune` has allowed for a pause. That setting is the user's word for the mod alone.
fn unasked_requests(session: &Session) -> u32 {
    if !session.host.has_mods() {
        return 0;
    }
    session.settings.get(&catalog::KEEP_WARM).0.min(MAX_REQUESTS.into()) as u32
}

/// Returns what to tell the user.
fn take_news(
    session: &Session,
    cache: &Cache,
    warmth: &mut Warmth,
    situation: &Situation,
) -> Option<String> {
    match &situation.news {
        News::None => None,
        News::Wish { words } => Some(wish(session, cache, warmth, situation, words)),
        News::Slept => warmth.next_at.map(|_| stop(warmth, "the machine has slept")),
        News::CutOff => {
            let cost = cache.pricing.show(cache.hit());
            let reason =
                format!("an answer ran on and was cut off, at a cost of about {cost} or more");
            Some(stop(warmth, &reason))
        }
        News::Answered { cache_read: None, .. } => Some(stop(warmth, "a request failed")),
        News::Answered { cache_read: Some(read), output } => {
            let cost = cache.cost(*read) + cache.answer(*output);
            let shown = cache.pricing.show(cost);
            if !warm::was_hit(*read, cache.reading.usage.prompt()) {
                let reason = format!("a request missed the cache, at a cost of about {shown}");
                return Some(stop(warmth, &reason));
            }
            // The price of a whole hit was counted when it was sent.
            if let Some(cap) = warmth.cap() {
                cap.spent += (cost - cache.hit()).max(0.0);
            }
            let command = Slash::Warm.on(session.host);
            Some(format!("Kept the cache warm for about {shown}. To stop: {command} off"))
        }
    }
}

fn stop(warmth: &mut Warmth, reason: &str) -> String {
    if let Some(wish) = &mut warmth.wish {
        wish.has_stopped = true;
    }
    warmth.pause.has_stopped = true;
    warmth.next_at = None;
    format!("Stopped keeping the cache warm: {reason}.")
}

fn wish(
    session: &Session,
    cache: &Cache,
    warmth: &mut Warmth,
    situation: &Situation,
    words: &str,
) -> String {
    let length = match words.trim().to_lowercase().as_str() {
        "off" | "stop" => {
            warmth.wish = None;
            return stop(warmth, "you asked for that");
        }
        "" => USUAL_WISH,
        text => match text.parse::<Span>() {
            Ok(length) if (Span::minutes(1)..=LONGEST_WISH).contains(&length) => length,
            _ => {
                let command = Slash::Warm.on(session.host);
                return format!("{command} takes a time from 1m to {LONGEST_WISH}, or off.");
            }
        },
    };
    if situation.is_just_resumed {
        return "Claude Code can keep a cache warm only once you have sent a prompt in this window."
            .into();
    }
    let (lifetime, now) = (cache.reading.cache_lifetime(), session.now);
    let Some(last_use) = last_use(session, cache, warmth).filter(|_| !situation.has_switched_model)
    else {
        return "Nothing is cached now, so there is nothing to keep warm.".into();
    };
    let (expiry, until) = (last_use + lifetime, now + length);
    let interval = warm::interval(lifetime).whole_seconds();
    let needed = (until - expiry).whole_seconds().div_ceil(interval) as u32;
    let requests =
        needed.min(cache.most_requests(MAX_REQUESTS).saturating_sub(warmth.pause.requests));
    if requests == 0 && needed > 0 {
        return stop(warmth, "this pause has had as many requests as are worth their cost");
    }
    let cap = cap::new(requests, cache);
    let statement = cap::statement(&cap, cache);
    warmth.wish = Some(Wish { until, cap, has_stopped: false });
    warmth.pause.has_stopped = false;
    warmth.pause.was_wished = true;

    if needed == 0 {
        return format!(
            "The cache lasts another {} by itself, so no request is needed.",
            expiry - now
        );
    }
    let reach = (expiry + Span::seconds(interval as u32 * requests)) - now;
    let length = match requests < needed {
        true => format!("{reach}, which is as far as its cap on requests and cost allows"),
        false => length.to_string(),
    };
    format!("Keeping the cache warm for {length}: {statement}")
}

fn decide(session: &Session, cache: &Cache, warmth: &mut Warmth, situation: &Situation) -> Orders {
    let now = session.now;
    let again = situation.is_in_turn.then(|| now + LOOK_AGAIN);
    let wait =
        |time: Option<Timestamp>| Orders { wake: time.map(Timestamp::millis), ..Orders::default() };
    let stopped = |warmth: &mut Warmth, reason: &str| Orders::saying(stop(warmth, reason));

    warmth.next_at = next_request(session, cache, warmth).filter(|_| !situation.is_just_resumed);
    let Some(due) = warmth.next_at else { return wait(again) };
    if let Some(reason) = warmth.cap().and_then(|cap| cap::refusal(cap, cache)) {
        return stopped(warmth, &reason);
    }
    if situation.has_switched_model && (warmth.wish.is_some() || due <= now) {
        stopped(warmth, "you have changed the model")
    } else if now < due {
        wait(Some(due))
    } else if situation.limit_percent.is_some_and(|percent| percent >= NEAR_THE_LIMIT) {
        stopped(warmth, "your usage limit is near")
    } else if situation.is_working {
        wait(again)
    } else {
        send(session, cache, warmth)
    }
}

/// Counts a request against its cap. The first that a pause gets unasked states that cap.
fn send(session: &Session, cache: &Cache, warmth: &mut Warmth) -> Orders {
    let mut say = None;
    if warmth.cap().is_none() {
        let cap = cap::new(cache.most_requests(unasked_requests(session)), cache);
        say = Some(format!(
            "Keeping the cache warm in this pause, as cache-age-gate.keep_warm allows: {}",
            cap::statement(&cap, cache)
        ));
        warmth.pause.cap = Some(cap);
    }
    if let Some(cap) = warmth.cap() {
        cap.sent += 1;
        cap.spent += cache.hit();
    }
    warmth.pause.requests += 1;
    warmth.pause.last_sent = Some(session.now);
    Orders { send: true, ..Orders::saying(say) }
}

/// When the cache was last used. `None` once nothing is cached.
fn last_use(session: &Session, cache: &Cache, warmth: &Warmth) -> Option<Timestamp> {
    let reading = cache.reading;
    let logged = reading.cached_at().filter(|_| !reading.compacted)?;
    let last_use = warmth.pause.last_sent.map_or(logged, |sent| sent.max(logged));
    (session.now < last_use + reading.cache_lifetime()).then_some(last_use)
}

/// `None` if no request is wanted or of any use.
fn next_request(session: &Session, cache: &Cache, warmth: &Warmth) -> Option<Timestamp> {
    let (last_use, lifetime) = (last_use(session, cache, warmth)?, cache.reading.cache_lifetime());
    let is_wanted = match &warmth.wish {
        Some(wish) => !wish.has_stopped && last_use + lifetime < wish.until,
        None => {
            !warmth.pause.was_wished
                && cache.tokens() >= MIN_TOKENS
                && cache.most_requests(unasked_requests(session)) > 0
        }
    };
    (is_wanted && !warmth.pause.has_stopped).then(|| last_use + warm::interval(lifetime))
}
