//! The gate's rule, as this user has set it and as it applies to a live session.

use octet_common::{Timestamp, Tokens, env, settings::Settings};
use octet_policy::gate::{Break, Rule, Verdict};
use octet_session::{Gauge, Pricing, Session};
use octet_transcript::Reading;

/// TokenSaver's variables beat the settings.
pub fn users(session: &Session) -> Rule {
    let (settings, host) = (session.settings, session.host);
    let mut rule = Rule::from_settings(settings, host);
    if let Some(tokens) = token_saver(settings, "TOKENSAVER_THRESHOLD_TOKENS") {
        rule.min_tokens = tokens.map_or(u64::MAX, |Tokens(count)| count);
    }
    let variable = format!("TOKENSAVER_{}_TTL_SECONDS", host.id().to_ascii_uppercase());
    rule.longest_break = token_saver(settings, &variable).unwrap_or(rule.longest_break);
    rule
}

pub fn by_age(rule: &Rule, reading: &Reading, now: Timestamp) -> Verdict {
    present_break(reading, now).map_or(Verdict::Pass, |pause| rule.by_age(&pause))
}

pub fn judge(rule: &Rule, gauge: &Gauge, now: Timestamp) -> Verdict {
    present_break(&gauge.reading, now)
        .map_or(Verdict::Pass, |pause| rule.judge(&pause, gauge.cold_cost()))
}

fn present_break(reading: &Reading, now: Timestamp) -> Option<Break> {
    let is_recorded =
        octet_transcript::format(reading.host).has_cache_life() && reading.cache_life.is_some();
    Some(Break {
        tokens: reading.tokens.filter(|_| !reading.compacted)?,
        length: now - reading.cached_at()?,
        recorded_lifetime: is_recorded.then(|| reading.cache_lifetime()),
        learnt_lifetime: reading.learnt_lifetime,
    })
}

/// One of TokenSaver's variables, if it is set. Zero or less switches the gate off.
fn token_saver<T: std::str::FromStr>(settings: &Settings, variable: &str) -> Option<Option<T>> {
    let text = env(variable)?;
    if text.trim().parse::<f64>().is_ok_and(|number| number <= 0.0) {
        return Some(None);
    }
    let complain =
        |_| settings.complain(format!("{variable} is {text:?}: expected a number. It is ignored."));
    text.parse().map_err(complain).ok().map(Some)
}

/// `412k tokens: about $3.30, against $0.08 warm, at list price`
pub fn price(pricing: &Pricing, gauge: &Gauge) -> String {
    let size = gauge.reading.tokens.unwrap_or_default();
    let (tokens, cold) = (Tokens(size), pricing.cold(&gauge.reading, size));
    match (gauge.warm_cost().filter(|_| gauge.cold_cost().is_some()), pricing.share_of_limit(cold))
    {
        (Some(warm), _) => format!(
            "{tokens} tokens: about {}, against {warm} warm, at list price",
            pricing.show(cold)
        ),
        (None, Some(share)) => format!("{tokens} tokens: about {share}"),
        (None, None) => format!("{tokens} tokens at the full price (this model's is not known)"),
    }
}
