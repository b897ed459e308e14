//! The declaration of one setting, and the spellings of its key.

use std::marker::PhantomData;

use anyhow::Result;
use serde_json::Value;

use super::kind::Kind;

/// A setting, without its type.
#[derive(Debug)]
pub struct Spec {
    pub key: &'static str,
    /// As a user would type it.
    pub default: &'static str,
    pub help: &'static str,
    /// Checks what a user typed, and gives the JSON to store for it.
    pub check: fn(&str) -> Result<Value>,
}

impl Spec {
    pub fn variable(&self) -> String {
        variable(self.key)
    }
}

pub struct Setting<T> {
    pub spec: Spec,
    kind: PhantomData<fn() -> T>,
}

impl<T: Kind> Setting<T> {
    pub(super) const fn new(
        key: &'static str,
        default: &'static str,
        help: &'static str,
    ) -> Setting<T> {
        let check = |text: &str| Ok(T::read(text)?.to_json());
        Setting { spec: Spec { key, default, help, check }, kind: PhantomData }
    }
}

/// Whether two spellings name one key. Letter case and `-` against `_` make no difference.
pub fn same_key(a: &str, b: &str) -> bool {
    a.bytes().map(shouted).eq(b.bytes().map(shouted))
}

pub(super) fn variable(key: &str) -> String {
    b"OCTET_".iter().copied().chain(key.bytes().map(shouted)).map(char::from).collect()
}

fn shouted(byte: u8) -> u8 {
    if matches!(byte, b'-' | b'.') { b'_' } else { byte.to_ascii_uppercase() }
}
