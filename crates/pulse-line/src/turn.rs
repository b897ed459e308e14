//! The calls since the last cost line, added up.

use octet_common::{
    Dollars, Timestamp, Tokens,
    text::{count, printable},
};
use octet_pricing::{Model, Prices, Schedule, Usage};
use octet_session::limits::{Fit, unit_of};
use octet_transcript::{
    Payer, Response,
    cache::{Cause, Miss},
    record::MissReason,
};

#[derive(Default)]
pub struct Turn {
    usage: Usage,
    /// For each of the usage's counts.
    usd: [f64; 5],
    calls: u64,
    subagents_usd: f64,
    compaction_usd: f64,
    keep_warm_usd: f64,
    unpriced: Option<String>,
    /// A turn's calls are nearly all to one model.
    latest: Option<Priced>,
    /// The largest, in tokens.
    miss: Option<Miss>,
    /// The last response had not been written in time.
    pub is_short: bool,
}

struct Priced {
    model: String,
    prices: Schedule,
}

impl Turn {
    fn price_of(&mut self, prices: &Prices, response: &Response) -> Option<Model> {
        let Response { model, at, .. } = response;
        self.latest.take_if(|latest| latest.model != *model);
        let find = || Priced { model: model.clone(), prices: prices.schedule(model) };
        self.latest.get_or_insert_with(find).prices.at(at.unwrap_or_else(Timestamp::now)).copied()
    }

    /// `billed` is the part of the response that an earlier line has covered.
    pub fn add(&mut self, prices: &Prices, response: &Response, billed: Option<Usage>) {
        let earlier = billed.unwrap_or_default();
        self.usage = self.usage.plus(&response.usage.less(&earlier));
        self.calls += u64::from(billed.is_none());
        let price = self.price_of(prices, response);
        let Some((whole, paid)) =
            price.and_then(|it| it.costs(&response.usage).zip(it.costs(&earlier)))
        else {
            self.unpriced = Some(response.model.clone());
            return;
        };
        let added: [f64; 5] = std::array::from_fn(|kind| whole[kind] - paid[kind]);
        self.usd = std::array::from_fn(|kind| self.usd[kind] + added[kind]);
        match response.payer {
            Payer::Main => {}
            Payer::Subagent | Payer::Advisor => self.subagents_usd += added.iter().sum::<f64>(),
            Payer::KeepWarm => self.keep_warm_usd += added.iter().sum::<f64>(),
            Payer::Compaction => self.compaction_usd += added.iter().sum::<f64>(),
        }
    }

    pub fn note_miss(&mut self, miss: Option<Miss>) {
        self.miss = self.miss.into_iter().chain(miss).max_by_key(|miss| miss.tokens);
    }

    /// `None` for a turn that has calls both with a price and without.
    fn share_of_limit(&self, fit: &Fit) -> Option<String> {
        let usd = self.usd.iter().sum();
        match &self.unpriced {
            None => fit.words(Fit::DOLLARS, usd),
            Some(_) if usd > 0.0 => None,
            Some(model) => fit.words(&unit_of(model, false), Model::IN_TOKENS.cost(&self.usage)?),
        }
    }

    /// `None` for a turn that is known to have cost no more than `above`.
    pub fn line(&self, above: Option<Dollars>, fit: &Fit) -> Option<String> {
        let total = Dollars(self.usd.iter().sum());
        if self.usage.total() == 0 || (self.unpriced.is_none() && Some(total) <= above) {
            return None;
        }
        let ([input, read, short, long, output], usd) = (self.usage.counts(), self.usd);
        let parts = [
            ("in", input, usd[0]),
            ("cache read", read, usd[1]),
            ("write", short.saturating_add(long), usd[2] + usd[3]),
            ("out", output, usd[4]),
        ];
        let is_priced = total.0 > 0.0 || self.unpriced.is_none();
        let mut line = match (self.share_of_limit(fit), is_priced) {
            (Some(share), true) => format!("About {share} ({total}) for "),
            (Some(share), false) => format!("About {share} for "),
            (None, true) => format!("{total} for "),
            (None, false) => String::new(),
        };
        line += &count(self.calls, "call");
        for (joint, (name, tokens, usd)) in [": ", " · ", " · ", " · "].into_iter().zip(parts) {
            line += &format!("{joint}{name} {}", Tokens(tokens));
            line.extend((is_priced && tokens > 0).then(|| format!(" {}", Dollars(usd))));
        }
        let others = [
            ("subagents", self.subagents_usd),
            ("a compaction", self.compaction_usd),
            ("keeping the cache warm", self.keep_warm_usd),
        ]
        .into_iter()
        .filter(|(_, usd)| *usd > 0.0);
        line.extend(others.map(|(name, usd)| format!(" (with {} for {name})", Dollars(usd))));
        line.extend(
            self.unpriced.as_ref().map(|model| format!(" ({} has no price)", printable(model))),
        );
        line.extend(self.is_short.then_some(" (the last call will be in the next line)"));
        line.extend(self.miss.map(explain));
        Some(line)
    }
}

fn explain(Miss { tokens, cause }: Miss) -> String {
    let why = match cause {
        Cause::Reported(MissReason::Model) => "because the model was switched".into(),
        Cause::Reported(MissReason::SystemPrompt) => "because the system prompt changed".into(),
        Cause::Reported(MissReason::Tools) => "because the tools changed".into(),
        Cause::Reported(MissReason::Messages) => "because earlier messages changed".into(),
        Cause::Expired(pause) => format!("probably because it had expired in a pause of {pause}"),
        Cause::ModelSwitch => "probably because the model was switched".into(),
        Cause::Unknown => "probably because tools, settings or earlier messages changed".into(),
    };
    format!("\nCache miss on {} tokens, {why}.", Tokens(tokens))
}
