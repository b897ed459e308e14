//! All that the line can show, from what the host says and else from the transcript.

use anyhow::Result;
use octet_common::{
    Home, SessionId, Span, Timestamp,
    settings::{Settings, catalog},
};
use octet_host::{
    Host,
    hook::status::{self, Status},
};
use octet_pricing::{CacheLife, Speed, Usage};
use octet_session::state::OfSession;
use octet_session::{
    Gauge, Gauging, LogFile,
    compaction::{Queue, State},
    limits::{Account, Limit, Report},
    pace::{Sampling, Series},
    prices,
    state::kinds,
};
use octet_transcript::{Depth, Reading, Transcript, cache, kept_warm_since, record};

use crate::spend::{self, Cost};

pub struct Pulse {
    pub now: Timestamp,
    pub model: Option<String>,
    pub tokens: Option<u64>,
    /// No response has come since a compaction, so `tokens` is the host's estimate.
    pub compacted: bool,
    pub percent: Option<f64>,
    pub hint: Option<Hint>,
    pub cache: Option<Cache>,
    pub cost: Option<Cost>,
    pub limits: Vec<Limit>,
    pub compaction: Option<State>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hint {
    Compact,
    /// A large context is about to lose a long-lived cache.
    Nap,
}

pub struct Cache {
    pub expires: Timestamp,
    pub lifetime: Span,
    /// Otherwise the lifetime is only the least that it lasts.
    pub is_certain: bool,
    pub cold_usd: Option<f64>,
}

impl Pulse {
    pub fn from_status(home: &Home, settings: &Settings, status: Status) -> Result<Pulse> {
        let (model, context) =
            (status.model.unwrap_or_default(), status.context_window.unwrap_or_default());
        let session = status.session_id.as_ref();
        let told = status.prompt_cache.as_ref().and_then(|cache| {
            let life =
                if cache.ttl.as_deref()? == "1h" { CacheLife::Long } else { CacheLife::Short };
            Some((Timestamp::from_unix(cache.expires_at? as i64), life))
        });
        let mut reading = Reading::default();
        if let (Some(path), true) =
            (&status.transcript_path, told.is_none() || context.tokens().is_none())
        {
            let log = Transcript::open_if_written(path, Host::Claude)?;
            reading = log.map(|log| log.read(Depth::Latest)).transpose()?.unwrap_or_default();
        }
        if let Some((expires, life)) = told {
            let at = expires.unix() - cache::lifetime(Host::Claude, life).whole_seconds() as i64;
            (reading.at, reading.cache_life) = (Some(Timestamp::from_unix(at)), Some(life));
            reading.requested_at = None;
            // The host's clock does not know of the requests that keep its cache warm.
            let log = status.transcript_path.as_ref();
            reading.kept_warm_at =
                log.and_then(|log| kept_warm_since(log, Host::Claude, Timestamp::from_unix(at)));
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

        let mut pulse = Pulse::of(home, settings, session, &reading);
        pulse.model = model.display_name.or(pulse.model);
        pulse.cost = status
            .cost
            .and_then(|cost| cost.total_cost_usd)
            .map(|usd| Cost { usd, is_partial: false });
        pulse.percent =
            context.used_percentage.filter(|percent| *percent > 0.0 || context.tokens().is_some());
        // Until its first response, a resumed host measures against the model's whole window.
        let is_provisional = status.prompt_cache.is_none() && context.is_of_the_whole_window();
        let is_overruled = is_provisional || settings.get(&catalog::WINDOW).is_some();
        if (pulse.percent.is_none() || is_overruled) && !reading.compacted {
            let gauging =
                Gauging { home, settings, session, project: status.cwd.as_deref(), window: None };
            let reported = context.context_window_size.filter(|size| *size > 0);
            pulse.percent = percent(&gauging.gauge(reading.clone(), reported)).or(pulse.percent);
        }
        if let (Some(cache), Some(status::Cache { warm: Some(false), .. })) =
            (&mut pulse.cache, status.prompt_cache)
            && reading.kept_warm_at.is_none()
        {
            cache.expires = cache.expires.min(pulse.now);
        }
        let slots = status.rate_limits.into_iter().flat_map(|all| {
            [(record::Limit::FIVE_HOURS, all.five_hour), (record::Limit::WEEK, all.seven_day)]
        });
        let limit = |(minutes, slot): (u64, Option<status::Limit>)| {
            slot.and_then(|it| Limit::new(minutes, it.used_percentage?, it.resets_at? as i64))
        };
        let own = Report {
            at: reading.at.map(Timestamp::unix),
            session: session.cloned(),
            plan: None,
            limits: slots.filter_map(limit).collect(),
        };
        if !own.limits.is_empty() {
            pulse.limits = Account::of(home, Host::Claude)?.share(&own, pulse.now);
        }
        pulse.hint = pulse.advise(home, session);
        Ok(pulse)
    }

    pub fn from_log(home: &Home, settings: &Settings, session: &LogFile) -> Result<Pulse> {
        let (log, id) = (session.open()?, session.id.as_ref());
        let project = log.header()?.project;
        let gauging =
            Gauging { home, settings, session: id, project: project.as_deref(), window: None };
        let gauge = gauging.gauge(log.read(Depth::Latest)?, None);
        let mut pulse = Pulse::of(home, settings, id, &gauge.reading);
        pulse.percent = percent(&gauge);
        pulse.cost = Some(spend::so_far(home, &prices(settings), session)?);
        let own = log.limits()?.map(|limits| Report::of(id, limits));
        // Claude Code's come only through its status line.
        if own.is_some() || session.host.has_status_line() {
            pulse.limits =
                Account::of(home, session.host)?.share(&own.unwrap_or_default(), pulse.now);
        }
        pulse.hint = pulse.advise(home, id);
        Ok(pulse)
    }

    fn of(
        home: &Home,
        settings: &Settings,
        session: Option<&SessionId>,
        reading: &Reading,
    ) -> Pulse {
        let cold_usd = || {
            let price = prices(settings).find(reading.model.as_deref()?)?;
            price.cold_cost(reading.tokens?, reading.cache_life.unwrap_or_default(), &reading.usage)
        };
        let cache = |expires| Cache {
            expires,
            lifetime: reading.cache_lifetime(),
            is_certain: octet_transcript::format(reading.host).has_cache_life(),
            cold_usd: cold_usd(),
        };
        let request = session.and_then(|id| Queue::of(home, id).load().request);
        Pulse {
            now: Timestamp::now(),
            model: reading.model.clone(),
            tokens: reading.tokens,
            compacted: reading.compacted,
            percent: None,
            hint: None,
            cache: reading.cache_expires_at().map(cache),
            cost: None,
            limits: Vec::new(),
            compaction: request.map(|request| request.state).filter(State::is_open),
        }
    }

    fn advise(&self, home: &Home, session: Option<&SessionId>) -> Option<Hint> {
        let percent = self.percent.filter(|_| self.compaction.is_none() && !self.compacted)?;
        let fills_soon = || {
            let (record, now) =
                (kinds::FILLING.of(home, session?).record::<Series>(), self.now.unix());
            let stored = record.load();
            let mut series = stored.clone();
            series.add(Sampling::CONTEXT, now, percent);
            let eta = series.eta(Sampling::CONTEXT, now, percent);
            let _ = (series != stored).then(|| record.store(series));
            eta.filter(|seconds| *seconds <= 900)
        };
        let cools_soon = |cache: &Cache| {
            cache.lifetime >= Span::minutes(30)
                && self.now < cache.expires
                && cache.expires - self.now <= Span::minutes(10)
        };
        if percent >= 85.0 || (percent >= 50.0 && fills_soon().is_some()) {
            return Some(Hint::Compact);
        }
        (self.tokens >= Some(100_000) && self.cache.as_ref().is_some_and(cools_soon))
            .then_some(Hint::Nap)
    }
}

/// As the host would give it. A window that is only assumed gives none.
fn percent(gauge: &Gauge) -> Option<f64> {
    gauge.percent().filter(|_| gauge.is_firm())
}
