//! The one change that would make a week last. Its saving is a share of what has used that week so far.

use octet_common::{Timestamp, text::printable};
use octet_ledger::{
    Call, History, Period,
    allowances::Allowances,
    breakdown::{self, Breakdown},
    causes::Cause,
    unit::{Pricer, Unit, Weights},
};
use octet_limits::Window;
use octet_pricing::{Model, Prices, Speed, Usage};
use octet_transcript::Payer;
use serde::Serialize;

use crate::{
    reach::Own,
    tune::{Prospect, Share},
};

/// A smaller saving is not worth a line.
const LEAST_SAVING: f64 = 0.01;

#[derive(Serialize)]
pub struct Change {
    kind: Kind,
    text: String,
    #[serde(rename = "saving_percent")]
    saving: Share,
    pub closes_gap: bool,
}

/// The less a change takes from the user's work, the earlier it comes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Tune,
    NoColdResumes,
    NoModelSwitches,
    StandardSpeed,
    SmallerSubagents,
    SmallerModel,
    OtherModel,
}

impl Change {
    /// The gentlest that closes the gap, or else the largest.
    pub fn best(
        history: &History,
        own: Own,
        allowances: &Allowances,
        window: &Window,
        gap: f64,
    ) -> Option<Change> {
        let from_now = Period { since: Some(Timestamp::now()), until: None };
        let present = breakdown::all(history, std::slice::from_ref(allowances), from_now, Some(1));
        let breakdown = present.iter().find(|it| it.allowance == window.allowance)?;
        let used = Used {
            history,
            prices: octet_session::prices(own.settings),
            calls: allowances.calls_in(window),
            breakdown,
        };

        let mut changes = Vec::from_iter(used.changes(own).into_iter().flatten());
        // No change here saves any of what was used on the web or on another machine.
        let logged = 1.0 - window.unexplained / window.percent.unwrap_or_default().max(1.0);
        changes.iter_mut().for_each(|change| change.saving.0 *= logged);
        changes.retain(|change| change.saving.0 >= LEAST_SAVING);
        if !window.allowance.scope.is_account() {
            let text = "Give that share of this model's work to another model".into();
            changes.push(Change::new(Kind::OtherModel, text, gap));
        }
        changes.iter_mut().for_each(|change| change.closes_gap = change.saving.0 >= gap);
        match changes.iter().any(|change| change.closes_gap) {
            true => changes.into_iter().filter(|it| it.closes_gap).min_by_key(|it| it.kind),
            false => changes.into_iter().max_by(|a, b| a.saving.0.total_cmp(&b.saving.0)),
        }
    }

    fn new(kind: Kind, text: String, saving: f64) -> Change {
        Change { kind, text, saving: Share(saving), closes_gap: false }
    }

    pub fn in_words(&self) -> String {
        // Rounded so that it compares with the gap, which is rounded up, as the exact figures do.
        let percent = self.saving.percent();
        let percent = if self.closes_gap { percent.ceil() } else { percent.floor() };
        match self.kind {
            Kind::OtherModel => format!("{}.", self.text),
            _ => format!("{}, which saves about {percent}%.", self.text),
        }
    }
}

/// What has used the week.
struct Used<'a> {
    history: &'a History,
    prices: Prices,
    calls: Vec<&'a Call>,
    breakdown: &'a Breakdown<'a>,
}

impl Used<'_> {
    fn changes(&self, own: Own) -> [Option<Change>; 6] {
        let is_subagents = |call: &Call| call.payer == Payer::Subagent;
        [
            self.tune(own),
            self.without(
                Cause::ColdResumes,
                Kind::NoColdResumes,
                "Start a new session after each long break",
            ),
            self.without(
                Cause::ModelSwitches,
                Kind::NoModelSwitches,
                "Switch models only in a new session",
            ),
            Some(self.standard_speed()),
            self.smaller_model(Kind::SmallerSubagents, "Run subagents on", is_subagents),
            self.smaller_model(Kind::SmallerModel, "Use", |_| true),
        ]
    }

    /// A tune that would fail, as on a settings file that cannot be read, offers nothing.
    fn tune(&self, own: Own) -> Option<Change> {
        let prospects = Prospect::all(self.history, own).ok()?;
        let prospect = prospects.iter().find(|it| it.host == self.breakdown.account.host)?;
        Some(Change::new(Kind::Tune, "Run octet tune".into(), prospect.saving_percent? / 100.0))
    }

    fn without(&self, cause: Cause, kind: Kind, text: &str) -> Option<Change> {
        let part = self.breakdown.causes.iter().find(|part| part.key == cause)?;
        Some(Change::new(kind, text.into(), part.share))
    }

    fn standard_speed(&self) -> Change {
        let saving = self.saving(|call, price| match call.usage.speed {
            Speed::Fast | Speed::Ultrafast => price.cost(&at_standard_speed(call)),
            _ => None,
        });
        Change::new(Kind::StandardSpeed, "Switch fast mode off".into(), saving)
    }

    /// For the model on which that saves most. It takes the smaller model to need as many tokens.
    fn smaller_model(&self, kind: Kind, verb: &str, moves: fn(&Call) -> bool) -> Option<Change> {
        let change = |model: &str| {
            let smaller = Prices::next_smaller_id(model)?;
            let price = self.prices.find(smaller)?;
            let saving = self.saving(|call, _| {
                let is_moved = moves(call) && self.history.name(call.model) == model;
                // A smaller model may have no fast mode.
                let at_standard_speed = || price.cost(&at_standard_speed(call));
                is_moved.then(|| price.cost(&call.usage).or_else(at_standard_speed))?
            });
            let text = format!("{verb} {smaller} in place of {}", printable(model));
            Some(Change::new(kind, text, saving))
        };
        let changes = self.breakdown.models.iter().filter_map(|model| change(model.key));
        changes.max_by(|a, b| a.saving.0.total_cmp(&b.saving.0))
    }

    /// `new_cost` is given each call with its price, and has no answer for one that stays as it is.
    fn saving(&self, new_cost: impl Fn(&Call, Model) -> Option<f64>) -> f64 {
        let pricer = Pricer::new(self.history, Unit::Weighed(Weights::ListPrices));
        let saved = |call: &&Call| Some(call.usd? - new_cost(call, *pricer.price(call)?)?);
        let all: f64 = self.calls.iter().filter_map(saved).sum();
        all / self.breakdown.weight.max(f64::MIN_POSITIVE)
    }
}

fn at_standard_speed(call: &Call) -> Usage {
    Usage { speed: Speed::Standard, ..call.usage }
}
