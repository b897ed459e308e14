//! All that the line can show, from what the host says and else from the transcript.

use anyhow::Result;
use octet_common::{
    Home, Span, Timestamp,
    settings::{Settings, catalog},
};
use octet_host::{
    Host,
    hook::status::{self, Status},
};
use octet_pricing::{CacheLife, Model, Speed, Usage, canonical_id};
use octet_session::{
    Gauge, Session,
    compaction::{Queue, State},
    limits::{self, Report},
    pace::{Sampling, Series},
    state::kinds,
};
use octet_transcript::{Reading, kept_warm_since, named_limit};
use serde::Serialize;

use crate::spend;

#[derive(Serialize)]
pub struct Pulse {
    #[serde(skip)]
    pub now: Timestamp,
    pub model: Option<String>,
    pub tokens: Option<u64>,
    pub percent: Option<f64>,
    /// No response has come since a compaction, so `tokens` is the host's estimate.
    pub compacted: bool,
    pub hint: Option<Hint>,
    pub cache: Option<Cache>,
    pub cost_usd: Option<f64>,
    pub cost_is_partial: bool,
    pub limits: Vec<Limit>,
    pub compaction: Option<Compaction>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hint {
    Compact,
    /// A large context is about to lose a long-lived cache.
    Nap,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Compaction {
    Queued,
    Compacting,
}

#[derive(Serialize)]
pub struct Cache {
    pub warm: bool,
    pub expires_at: Timestamp,
    pub cold_usd: Option<f64>,
    #[serde(skip)]
    lifetime: Span,
    /// Otherwise the lifetime is only the least that it lasts.
    #[serde(skip)]
    pub is_certain: bool,
}

#[derive(Serialize)]
pub struct Limit {
    pub label: String,
    pub used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub cap_in_seconds: Option<i64>,
    /// Only for a week that is off course.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<limits::Forecast>,
    #[serde(skip)]
    pub is_short: bool,
    /// It is the limit of a model that this session is not on.
    #[serde(skip)]
    pub is_other_models: bool,
}

impl Pulse {
    pub fn from_status(
        home: &Home,
        settings: &Settings,
        host: Host,
        status: Status,
    ) -> Result<Pulse> {
        let (model, context) =
            (status.model.unwrap_or_default(), status.context_window.unwrap_or_default());
        let mut session =
            Session::new(home, settings, host, status.session_id, status.transcript_path);
        session.told.folder = status.cwd;
        session.told.window = context.context_window_size.filter(|size| *size > 0);
        let told = status.prompt_cache.as_ref().and_then(|cache| {
            let life =
                if cache.ttl.as_deref()? == "1h" { CacheLife::Long } else { CacheLife::Short };
            Some((Timestamp::from_unix(cache.expires_at? as i64), life))
        });
        let needs_the_log = told.is_none() || context.tokens().is_none();
        let mut reading =
            if needs_the_log { session.reading()?.clone() } else { Reading::empty(host) };
        if let Some((expires, life)) = told {
            let at = expires.unix() - session.format().cache_lifetime(life).whole_seconds() as i64;
            (reading.at, reading.cache_life) = (Some(Timestamp::from_unix(at)), Some(life));
            reading.requested_at = None;
            // The host's clock does not know of the requests that keep its cache warm.
            let log = session.transcript.as_ref();
            reading.kept_warm_at =
                log.and_then(|log| kept_warm_since(log, host, Timestamp::from_unix(at)));
            // The transcript is written late, and may not have the compaction yet.
            if context.tokens().is_none()
                && context.used_percentage == Some(0.0)
                && !reading.compacted
            {
                (reading.tokens, reading.compacted) = (None, true);
            }
        }
        reading.tokens = context.tokens().filter(|_| !reading.compacted).or(reading.tokens);
        reading.model = model.id.or(reading.model.take());
        if let Some(fast) = status.fast_mode {
            reading.usage =
                Usage { speed: if fast { Speed::Fast } else { Speed::Standard }, ..reading.usage };
        }

        let outgrown = context.prompt_beyond_the_window();
        let outgrown = outgrown.filter(|_| !has_switched_model(&session, &reading));
        if let Some(prompt) = outgrown {
            reading.usage = Usage { input: prompt, ..reading.usage.emptied() };
            reading.peak = reading.peak.max(prompt);
        }

        let mut pulse =
            Pulse::of(&session, &reading, || session.prices().find(reading.model.as_deref()?));
        pulse.model = model.display_name.or(pulse.model);
        pulse.cost_usd = status.cost.and_then(|cost| cost.total_cost_usd);
        let is_known = |percent: &f64| *percent > 0.0 || context.tokens().is_some();
        pulse.percent = context.used_percentage.filter(is_known).filter(|_| outgrown.is_none());
        // Until its first response, a resumed host measures against the model's whole window.
        let is_provisional = status.prompt_cache.is_none() && context.is_of_the_whole_window();
        let is_overruled = is_provisional || settings.get(&catalog::WINDOW).is_some();
        if (pulse.percent.is_none() || is_overruled) && !reading.compacted {
            pulse.percent = percent(&session.gauge_of(reading.clone(), None)).or(pulse.percent);
        }
        if let (Some(cache), Some(status::Cache { warm: Some(false), .. })) =
            (&mut pulse.cache, status.prompt_cache)
            && reading.kept_warm_at.is_none()
        {
            cache.expires_at = cache.expires_at.min(pulse.now);
            cache.warm = false;
        }
        let reported = status.rate_limits.unwrap_or_default();
        let reported = Vec::from_iter(reported.iter().map(|(name, limit)| {
            named_limit(name, limit.used_percentage, limit.resets_at.map(|reset| reset as i64))
        }));
        // The host rounds the cache's expiry up, which would put this after another window's newer reading.
        let read_at = reading.at.map(|at| if told.is_some() { at - Span::seconds(1) } else { at });
        let own = Report::new(read_at, session.known_id(), &reported);
        if !own.is_empty() {
            pulse.limits = present_limits(&session, &reading, &own)?;
        }
        pulse.hint = pulse.advise(&session);
        Ok(pulse)
    }

    pub fn from_log(session: &Session) -> Result<Pulse> {
        Pulse::with_cost(session, spend::so_far(session)?)
    }

    /// The same, for one who knows the cost already.
    pub fn with_cost(session: &Session, cost: spend::Cost) -> Result<Pulse> {
        let mut pulse = Pulse::of(session, session.reading()?, || session.pricing().ok()?.price);
        pulse.percent = percent(session.gauge()?);
        (pulse.cost_usd, pulse.cost_is_partial) = (Some(cost.usd), cost.is_partial);
        let reading = session.reading()?;
        let logged = session.log()?.map_or(Ok(Vec::new()), |log| log.limits())?;
        // A host with a status line gives its limits only to that.
        if logged.is_empty() && session.host.has_status_line() {
            pulse.limits = present_limits(session, reading, &Report::default())?;
        }
        for mut limits in logged.into_iter().rev() {
            // Codex repeats an old reading without a call. Only a refusal brings a new one.
            if limits.windows.iter().all(|limit| limit.used_percent < 100.0) {
                limits.held_until = reading.at.filter(|call| *call < limits.at);
            }
            let own = Report::of(session.known_id(), &limits);
            pulse.limits = present_limits(session, reading, &own)?;
        }
        pulse.hint = pulse.advise(session);
        Ok(pulse)
    }

    fn of(session: &Session, reading: &Reading, price: impl Fn() -> Option<Model>) -> Pulse {
        let cold_usd = || {
            price()?.cold_cost(
                reading.tokens?,
                reading.cache_life.unwrap_or_default(),
                &reading.usage,
            )
        };
        let cache = |expires_at| Cache {
            warm: session.now < expires_at,
            expires_at,
            cold_usd: cold_usd(),
            lifetime: reading.cache_lifetime(),
            is_certain: session.format().has_cache_life(),
        };
        Pulse {
            now: session.now,
            model: reading.model.clone(),
            tokens: reading.tokens,
            percent: None,
            compacted: reading.compacted,
            hint: None,
            cache: reading.cache_expires_at().map(cache),
            cost_usd: None,
            cost_is_partial: false,
            limits: Vec::new(),
            compaction: match session.load::<Queue>().state() {
                Some(State::Queued { .. }) => Some(Compaction::Queued),
                Some(State::Compacting) => Some(Compaction::Compacting),
                _ => None,
            },
        }
    }

    fn advise(&self, session: &Session) -> Option<Hint> {
        let percent = self.percent.filter(|_| self.compaction.is_none() && !self.compacted)?;
        let fills_soon = || {
            let record = kinds::FILLING.of(session.home, session.known_id()?).record::<Series>();
            let now = self.now.unix();
            let stored = record.load();
            let mut series = stored.clone();
            series.add(Sampling::CONTEXT, now, percent);
            let eta = series.eta(Sampling::CONTEXT, now, percent);
            let _ = (series != stored).then(|| record.store(series));
            eta.filter(|seconds| *seconds <= 900)
        };
        let cools_soon = |cache: &Cache| {
            cache.lifetime >= Span::minutes(30)
                && cache.warm
                && cache.expires_at - self.now <= Span::minutes(10)
        };
        if percent >= 85.0 || (percent >= 50.0 && fills_soon().is_some()) {
            return Some(Hint::Compact);
        }
        (self.tokens >= Some(100_000) && self.cache.as_ref().is_some_and(cools_soon))
            .then_some(Hint::Nap)
    }
}

fn present_limits(session: &Session, reading: &Reading, own: &Report) -> Result<Vec<Limit>> {
    let shown = |limit: &limits::Limit| Limit {
        label: limit.allowance.label(),
        used_percent: limit.percent,
        resets_at: limit.reset(),
        cap_in_seconds: limit.eta(session.now.unix()),
        forecast: limit.forecast(session.now).filter(|it| it.runs_out_at.is_some()),
        is_short: limit.allowance.is_short(),
        is_other_models: reading.model.as_ref().is_some_and(|it| limit.spares(it, reading.at)),
    };
    Ok(session.account()?.share(own, session.now).iter().map(shown).collect())
}

/// After a switch to another model, a context may really be too large for the window.
fn has_switched_model(session: &Session, present: &Reading) -> bool {
    let logged = session.reading().ok().and_then(|reading| reading.model.as_deref());
    logged
        .zip(present.model.as_deref())
        .is_some_and(|(old, new)| canonical_id(old) != canonical_id(new))
}

/// As the host would give it. A window that is only assumed gives none.
fn percent(gauge: &Gauge) -> Option<f64> {
    gauge.percent().filter(|_| gauge.is_firm())
}
