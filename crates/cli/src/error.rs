//! Errors in how a program was called.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow};

/// Checks a value; an error names `option` and the value.
pub fn parse<T: FromStr<Err: Into<anyhow::Error>>>(option: &str, text: &str) -> Result<T> {
    text.parse().map_err(Into::into).with_context(|| format!("{option} {text:?}"))
}

/// An error in how the program was called; [`crate::main`] adds a pointer to `--help`.
pub fn usage(message: impl Into<String>) -> anyhow::Error {
    anyhow!(Usage(message.into()))
}

#[derive(Debug)]
pub(crate) struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
