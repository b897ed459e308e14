//! The types that a setting can have.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::{Dollars, Share, Span, Tokens};

pub trait Kind: Sized {
    /// Reads what a user typed. An error says what was expected.
    fn read(text: &str) -> Result<Self>;

    fn to_json(&self) -> Value;
}

impl Kind for bool {
    fn read(text: &str) -> Result<bool> {
        match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => bail!("expected true or false"),
        }
    }

    fn to_json(&self) -> Value {
        (*self).into()
    }
}

impl Kind for String {
    fn read(text: &str) -> Result<String> {
        Ok(text.to_owned())
    }

    fn to_json(&self) -> Value {
        self.as_str().into()
    }
}

/// The size of a context window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window(pub u64);

impl FromStr for Window {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Window> {
        let Tokens(size) = text.parse()?;
        ensure!(size > 0, "a window holds at least one token");
        Ok(Window(size))
    }
}

/// A part of the status line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Model,
    Context,
    Cache,
    Cost,
    Limits,
    Queue,
}

impl Segment {
    const ALL: [Segment; 6] =
        [Self::Model, Self::Context, Self::Cache, Self::Cost, Self::Limits, Self::Queue];
    const NAMES: [&str; 6] = ["model", "context", "cache", "cost", "limits", "queue"];
}

impl Kind for Segment {
    fn read(text: &str) -> Result<Segment> {
        match Self::NAMES.iter().position(|name| name.eq_ignore_ascii_case(text)) {
            Some(index) => Ok(Self::ALL[index]),
            None => bail!("the segments are {}", Self::NAMES.join(", ")),
        }
    }

    fn to_json(&self) -> Value {
        Self::NAMES[*self as usize].into()
    }
}

macro_rules! kinds_that_parse {
    ($($kind:ty: $to_json:expr;)*) => {$(
        impl Kind for $kind {
            fn read(text: &str) -> Result<Self> {
                text.parse()
            }

            fn to_json(&self) -> Value {
                $to_json(self).into()
            }
        }
    )*};
}

kinds_that_parse! {
    Dollars: |amount: &Dollars| amount.0;
    Share: |share: &Share| share.0;
    Span: |span: &Span| span.whole_seconds();
    Tokens: |tokens: &Tokens| tokens.0;
    Window: |window: &Window| window.0;
}

fn is_none(text: &str) -> bool {
    ["", "none"].iter().any(|none| text.trim().eq_ignore_ascii_case(none))
}

impl<T: Kind> Kind for Option<T> {
    fn read(text: &str) -> Result<Option<T>> {
        if is_none(text) { Ok(None) } else { T::read(text).map(Some) }
    }

    fn to_json(&self) -> Value {
        self.as_ref().map_or("none".into(), T::to_json)
    }
}

/// Items with commas between them.
impl<T: Kind> Kind for Vec<T> {
    fn read(text: &str) -> Result<Vec<T>> {
        if is_none(text) {
            Ok(Vec::new())
        } else {
            text.split(',').map(|item| T::read(item.trim())).collect()
        }
    }

    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }
}
