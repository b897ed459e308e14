//! How long a prompt cache lasts, and why a request missed it.

use octet_common::{Span, Timestamp};
use octet_host::Host;
use octet_pricing::{CacheLife, Usage};
use serde::{Deserialize, Serialize};

use crate::record::{MissReason, Response};

/// Hosts cache in steps, so a little is always sent again.
const NOISE: u64 = 4096;

/// Where the host does not record it, this is the least that its vendor promises.
pub fn lifetime(host: Host, life: CacheLife) -> Span {
    crate::format(host).cache_lifetime(life)
}

/// A request that did not find all of its context in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Miss {
    pub tokens: u64,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// After a pause of this length.
    Expired(Span),
    /// The provider has said what changed.
    Reported(MissReason),
    ModelSwitch,
    /// Something early in the request has changed, or the provider has dropped it.
    Unknown,
}

/// What the cache has to know of a request.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub at: Option<Timestamp>,
    pub model: &'a str,
    pub usage: &'a Usage,
    pub miss_reason: Option<MissReason>,
}

impl<'a> From<&'a Response> for Request<'a> {
    fn from(response: &'a Response) -> Request<'a> {
        let Response { model, usage, miss_reason, .. } = response;
        Request { at: response.cached_at(), model, usage, miss_reason: *miss_reason }
    }
}

/// The last request of a conversation, against which the next is judged. A compaction resets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cached {
    at: Option<Timestamp>,
    model: String,
    tokens: u64,
    life: CacheLife,
}

impl Cached {
    /// How long it had gone unused at this time.
    pub fn pause(&self, at: Option<Timestamp>) -> Option<Span> {
        Some(at? - self.at?)
    }

    /// The tokens of this request that it would hold if it lasted for ever.
    pub fn could_hit(&self, model: &str, usage: &Usage) -> u64 {
        if model == self.model { self.tokens.min(usage.prompt()) } else { 0 }
    }

    /// Takes the next request.
    pub fn next(&mut self, host: Host, request: Request) -> Option<Miss> {
        let Request { at, model, usage, miss_reason } = request;
        let could_hit = self.tokens.min(usage.prompt());
        let tokens = could_hit.saturating_sub(usage.cache_read);
        let long_pause = self.pause(at).filter(|pause| *pause > lifetime(host, self.life));
        let cause = match (long_pause, miss_reason) {
            (_, Some(reason)) => Cause::Reported(reason),
            (Some(pause), None) => Cause::Expired(pause),
            (None, None) if model != self.model => Cause::ModelSwitch,
            (None, None) => Cause::Unknown,
        };

        self.at = at;
        model.clone_into(&mut self.model);
        self.tokens = usage.prompt();
        self.life = usage.cache_life().unwrap_or(self.life);
        (tokens > NOISE.max(could_hit / 20)).then_some(Miss { tokens, cause })
    }
}
