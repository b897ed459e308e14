//! Which model would certainly cost less than the one that a subagent would run on.
//!
//! Wherever the host cannot tell the second, there is no first: a guess could raise the price.

use octet_host::{Host, control::NamedModel};
use octet_notes::FrontMatter;
use octet_pricing::{Model, Prices, Usage};
use serde_json::Value;

/// Some models cost more above 100k or 200k tokens, so prices are compared on each side of those.
const PROMPT_SIZES: [u64; 3] = [20_000, 150_000, 400_000];

pub fn find(host: Host, agent: &Value, prices: &Prices) -> Option<NamedModel> {
    let models = host.control().subagent_models(agent, read_key)?;
    let present = prices.find(&models.present)?;
    let costs_less = |model: &NamedModel| {
        prices.find(&model.id).is_some_and(|price| always_costs_less(&price, &present))
    };
    models.smaller.into_iter().find(costs_less)
}

/// Unlike ours, a host's keys are case-sensitive.
fn read_key(text: &str, key: &str) -> Option<String> {
    let (head, _) = FrontMatter::parse(text);
    head.word(key).filter(|_| head.keys().any(|written| written == key))
}

/// No kind of token costs more, at any size, and some cost less.
fn always_costs_less(model: &Model, than: &Model) -> bool {
    PROMPT_SIZES.into_iter().all(|size| {
        let usage = Usage::default().with_counts([size / 4; 5]);
        model.costs(&usage).zip(than.costs(&usage)).is_some_and(|(new, old)| {
            new != old && new.iter().zip(&old).all(|(new, old)| new <= old)
        })
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// For a general-purpose agent under Opus, with these facts changed.
    fn cheaper(changes: Value) -> Option<String> {
        let mut facts = json!({
            "kind": "general-purpose", "provider": "engine", "role": "subagent",
            "parent_model": "claude-opus-5-6", "project": "nowhere",
        });
        facts.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        find(Host::default(), &facts, &Prices::default()).map(|model| model.id)
    }

    #[test]
    fn an_agent_moves_to_the_next_family_in_which_nothing_costs_more() {
        for (changes, expected) in [
            (json!({}), "claude-sonnet-5-6"),
            (json!({"model": "Sonnet[1m]", "subagent_model": "opus"}), "claude-haiku-5-5"),
            (json!({"kind": "Plan", "subagent_model": "haiku"}), "claude-sonnet-5-6"),
            // That Sonnet reads its cache at a higher price than this Opus.
            (json!({"sonnet_model": "claude-sonnet-4-5"}), "claude-haiku-5-5"),
            (json!({"available_models": ["opus", "haiku"]}), "claude-haiku-5-5"),
        ] {
            assert_eq!(cheaper(changes.clone()).as_deref(), Some(expected), "{changes}");
        }
    }

    #[test]
    fn an_agent_stays_where_no_model_is_certainly_cheaper() {
        for changes in [
            json!({"model": "haiku"}),
            json!({"subagent_model": "claude-haiku-4-5"}),
            json!({"parent_model": "house-model"}),
            json!({"role": "fork"}),
            json!({"role": "resumed"}),
            json!({"provider": "some-plugin"}),
            json!({"provider": "project"}),
            json!({"kind": "claude-code-guide"}),
            json!({"subagent_model": "opus", "force_subagent_model": "1"}),
            json!({"model": "sonnet", "available_models": ["opus", "sonnet"]}),
            json!({"model": "sonnet", "haiku_model": "claude-opus-5"}),
        ] {
            assert_eq!(cheaper(changes.clone()), None, "{changes}");
        }
    }
}
