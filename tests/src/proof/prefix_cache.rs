//! A provider's bill for the bytes that really arrive: a request pays little for as long as it starts
//! like an earlier one. Four bytes are a token.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::{Value, json};

use crate::{Request, Usage};

/// From a mark, Anthropic looks back over so many blocks for an earlier one.
const LOOK_BACK: usize = 20;

#[derive(Default)]
pub struct PrefixCache {
    /// A hash of each start of a request that is cached.
    prefixes: HashSet<u64>,
    /// Those of the last request. The next has most of them again, and measuring them is slow.
    blocks: Vec<Block>,
}

struct Block {
    value: Value,
    hash: u64,
    bytes: u64,
}

impl Block {
    fn measure(value: Value) -> Block {
        let (text, mut hasher) = (value.to_string(), DefaultHasher::new());
        text.hash(&mut hasher);
        Block { value, hash: hasher.finish(), bytes: text.len() as u64 }
    }
}

/// A request's start, up to and with one block.
struct Prefix {
    hash: u64,
    tokens: u64,
    /// The request asks for it to be cached, for an hour or not.
    mark: Option<bool>,
}

impl PrefixCache {
    pub fn expire(&mut self) {
        self.prefixes.clear();
    }

    pub fn bill(&mut self, request: &Request, output: u64) -> Usage {
        let prefixes = self.prefixes_of(&request.body);
        let all = prefixes.last().map_or(0, |prefix| prefix.tokens);
        // OpenAI caches every start by itself.
        let is_automatic = request.body.get("input").is_some();
        let marks = Vec::from_iter(
            (0..prefixes.len()).filter(|at| is_automatic || prefixes[*at].mark.is_some()),
        );
        let in_reach =
            marks.iter().flat_map(|mark| &prefixes[mark.saturating_sub(LOOK_BACK)..=*mark]);
        let hits = in_reach.filter(|prefix| self.prefixes.contains(&prefix.hash));
        let cache_read = hits.map(|prefix| prefix.tokens).max().unwrap_or(0);
        self.prefixes.extend(marks.iter().map(|mark| prefixes[*mark].hash));

        let last = marks.last().map(|mark| &prefixes[*mark]);
        let written = last.map_or(0, |prefix| prefix.tokens - cache_read);
        let is_long = last.is_some_and(|prefix| prefix.mark == Some(true));
        Usage {
            input: all - cache_read - written,
            cache_read,
            cache_write_5m: if is_long { 0 } else { written },
            cache_write_1h: if is_long { written } else { 0 },
            output,
        }
    }

    fn prefixes_of(&mut self, body: &Value) -> Vec<Prefix> {
        let mut known = std::mem::take(&mut self.blocks).into_iter();
        let (mut hasher, mut bytes) = (DefaultHasher::new(), 0);
        let prefix = |mut value: Value| {
            let mut take = |key| value.as_object_mut()?.shift_remove(key);
            let mark = take("cache_control").map(|mark| mark["ttl"] == "1h");
            // These never reach the model.
            take("internal_chat_message_metadata_passthrough");
            take("id");
            let same = known.next().filter(|block| block.value == value);
            let block = same.unwrap_or_else(|| Block::measure(value));
            block.hash.hash(&mut hasher);
            bytes += block.bytes;
            self.blocks.push(block);
            Prefix { hash: hasher.finish(), tokens: bytes / 4, mark }
        };
        blocks(body).into_iter().map(prefix).collect()
    }
}

/// In the order in which the model reads them.
fn blocks(body: &Value) -> Vec<Value> {
    let listed = |value: &Value| match value {
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        list => list.as_array().cloned().unwrap_or_default(),
    };
    let mut blocks =
        ["tools", "system", "instructions", "input"].map(|key| listed(&body[key])).concat();
    // A deferred tool reaches the model only once it has been searched for.
    blocks.retain(|block| block["defer_loading"] != true);
    blocks.retain(|block| {
        !block["text"].as_str().is_some_and(|text| text.starts_with("x-anthropic-billing-header"))
    });
    for message in body["messages"].as_array().into_iter().flatten() {
        blocks.extend(listed(&message["content"]));
    }
    blocks
}
