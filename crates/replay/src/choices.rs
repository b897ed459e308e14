//! The policies that are tried for a host, by the names and commands that its user knows.

use octet_common::{
    Tokens,
    settings::{Settings, catalog},
};
use octet_host::Host;
use octet_policy::gate::Rule;
use octet_pricing::CacheLife;

use crate::{policies::Policy, setting::Setting};

/// Not every host takes a window under 100k.
const WINDOWS: [u64; 6] = [100_000, 120_000, 140_000, 160_000, 200_000, 300_000];
const TURN_SIZES: [u64; 3] = [100_000, 150_000, 200_000];
pub const SHORT_CACHE: &str = "a 5-minute cache";

pub struct Choice {
    pub name: String,
    pub policy: Policy,
    /// `None` for one that is never advised.
    pub offer: Option<Offer>,
}

pub struct Offer {
    pub setting: Setting,
    /// How the user gets it.
    pub command: String,
}

impl Choice {
    fn new(name: impl Into<String>, policy: Policy) -> Choice {
        Choice { name: name.into(), policy, offer: None }
    }

    fn set_by(self, setting: Setting, command: impl Into<String>) -> Choice {
        Choice { offer: Some(Offer { setting, command: command.into() }), ..self }
    }
}

/// The offer and the gate are tried as they are installed, whatever this user has set.
pub fn of(host: Host) -> Vec<Choice> {
    let defaults = Settings::default();
    let offer_from = defaults.get(&catalog::OFFER_MIN_TOKENS).map_or(u64::MAX, |tokens| tokens.0);
    let after_turns = |size| {
        Choice::new(
            format!("compact after any turn over {}", Tokens(size)),
            Policy::AfterTurnsFrom(size),
        )
    };

    let automatic = Choice::new("compact-queue's automatic rule", Policy::Automatic);
    let mut all =
        vec![automatic.set_by(Setting::Automatic, "octet config set compact-queue.auto true")];
    all.extend(TURN_SIZES.map(after_turns));
    all.extend(WINDOWS.map(|window| hosts_threshold(host, window)));
    all.push(Choice::new("accept every idle offer", Policy::IdleOfferFrom(offer_from)));
    all.push(Choice::new(
        "take the gate's handoff",
        Policy::Gate(Rule::from_settings(&defaults, host)),
    ));
    if let Some(command) = host.how_to_get_long_cache() {
        // Never advised. Whoever has a longer cache is most likely a subscriber, whose limit may
        // weigh both kinds of write alike, and then the shorter cache only adds misses.
        all.push(Choice::new(SHORT_CACHE, Policy::Cache(CacheLife::Short)));
        let longer = Choice::new("a 1-hour cache", Policy::Cache(CacheLife::Long));
        all.push(longer.set_by(Setting::LongCache, command));
    }
    if host.can_replace_output() {
        all.push(Choice::new("read-dedup", Policy::ReadDedup));
    }
    all
}

fn hosts_threshold(host: Host, window: u64) -> Choice {
    let size = window - host.compaction_buffer().unwrap_or(0);
    let name = format!("{} {}", host.threshold_name(), Tokens(window));
    Choice::new(name, Policy::BetweenCallsFrom(size))
        .set_by(Setting::CompactAt(size), host.how_to_set_threshold(Tokens(window)))
}
