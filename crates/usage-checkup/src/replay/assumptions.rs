//! What the history cannot tell, from a hopeful guess to a wary one.

use octet_policy::compaction::Guess;

#[derive(Clone, Copy)]
pub struct Assumptions {
    pub summary: u64,
    /// The tokens of files that the model reads again after a compaction.
    pub reread: u64,
    /// The share of the floor that is still cached after a compaction: the system prompt and the tools.
    pub cached: f64,
    /// The share of withheld Reads that the model does not ask for again.
    pub accepted: f64,
}

pub const HOPEFUL: Assumptions =
    Assumptions { summary: 3000, reread: 5000, cached: 0.8, accepted: 1.0 };
pub const USUAL: Assumptions = Assumptions {
    summary: Guess::USUAL.summary,
    reread: Guess::USUAL.reread,
    cached: 0.8,
    accepted: 0.75,
};
pub const WARY: Assumptions =
    Assumptions { summary: 8000, reread: 30_000, cached: 0.0, accepted: 0.5 };
