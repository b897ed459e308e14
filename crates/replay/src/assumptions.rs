//! What the history cannot tell, from a hopeful guess to a wary one. docs/tune.md gives their sources.

use octet_policy::{compaction::Guess, shed};

#[derive(Clone, Copy)]
pub struct Assumptions {
    pub summary: u64,
    /// The tokens that the host puts back after a compaction, and that the model reads again.
    pub reread: u64,
    /// The share of the floor that is still cached after a compaction: the system prompt and the tools.
    pub cached: f64,
    /// The share of withheld Reads that the model does not ask for again.
    pub accepted: f64,
    /// The share of capped output that the model fetches again.
    pub fetched_again: f64,
    /// How often a 1-hour cache outlasts a pause of 30 to 60 minutes.
    pub long_cache_survives: f64,
    /// The share of answers that a prompt suggestion follows, where the host gave no total.
    pub suggested: f64,
}

pub const HOPEFUL: Assumptions = Assumptions {
    summary: 3000,
    reread: 5000,
    cached: 0.8,
    accepted: 1.0,
    fetched_again: 0.1,
    long_cache_survives: 1.0,
    suggested: 1.0,
};
pub const USUAL: Assumptions = Assumptions {
    summary: Guess::USUAL.summary,
    reread: 21_000,
    cached: 0.6,
    accepted: 0.75,
    fetched_again: shed::FETCHED_AGAIN,
    long_cache_survives: 0.87,
    suggested: 1.0,
};
pub const WARY: Assumptions = Assumptions {
    summary: 8000,
    reread: 30_000,
    cached: 0.0,
    accepted: 0.5,
    fetched_again: 0.6,
    long_cache_survives: 0.8,
    suggested: 0.0,
};
