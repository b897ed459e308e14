//! What a tune may ask of a host. None of it takes an ability away.

use serde_json::Value;

use crate::Origin;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lever<'a> {
    /// Compact at this many tokens: one model, or all that have no size of their own.
    CompactAt {
        size: u64,
        model: Option<&'a str>,
    },
    /// Cut a command's output at this many tokens.
    OutputCap(u64),
    LongCache,
    /// List this skill without its description. It can be called as before.
    NameOnly(&'a str),
    /// Ask the model for no suggestion of the user's next prompt.
    NoSuggestions,
    /// Leave out the instructions on the model's manner and style of writing.
    NoPersonality,
}

/// A value for the user's own settings file.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The names from the top of the file down to the setting.
    pub key: Vec<String>,
    /// `Null` removes the key.
    pub value: Value,
    /// What the user should know, where the value is not the figure that they were promised.
    pub remark: Option<String>,
}

/// Why a host will not do what a lever asks.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    /// The settings that decide in its place.
    pub origins: Vec<Origin>,
    /// Where the host compacts instead, if the lever is a threshold and the host compacts at all.
    pub compacts_at: Option<u64>,
}

impl Entry {
    pub fn new(key: &[&str], value: impl Into<Value>) -> Entry {
        let key = key.iter().map(|name| name.to_string()).collect();
        Entry { key, value: value.into(), remark: None }
    }
}
