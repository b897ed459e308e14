//! Which model is one size below another.

use crate::{Prices, canonical_id};

/// A family as it stands in a model's id, and the next smaller one that is still meant for whole tasks.
const NEXT_SMALLER: [(&str, &str); 5] =
    [("fable", "opus"), ("mythos", "opus"), ("opus", "sonnet"), ("astra", "sol"), ("sol", "terra")];

impl Prices {
    /// The newest model of the next smaller family.
    pub fn next_smaller_id(id: &str) -> Option<&'static str> {
        let is_of = |id: &str, family: &str| id.split('-').any(|word| word == family);
        let id = canonical_id(id);
        let (_, smaller) = NEXT_SMALLER.into_iter().find(|(family, _)| is_of(&id, family))?;
        // Another last word marks an edition for one trade, such as law.
        let is_general = |id: &str| id.ends_with(smaller) || id.ends_with(char::is_numeric);
        Prices::listed_ids().into_iter().filter(|id| is_of(id, smaller) && is_general(id)).max()
    }
}
