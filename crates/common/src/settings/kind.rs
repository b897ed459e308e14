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

macro_rules! choices {
    ($($(#[$doc:meta])* $kind:ident, $plural:literal: $($variant:ident = $name:literal),+;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $kind {
            $(#[serde(rename = $name)] $variant),+
        }

        impl $kind {
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }
        }

        impl Kind for $kind {
            fn read(text: &str) -> Result<$kind> {
                match [$($kind::$variant),+].into_iter().find(|it| it.name().eq_ignore_ascii_case(text.trim())) {
                    Some(found) => Ok(found),
                    None => bail!("the {} are {}", $plural, [$($name),+].join(", ")),
                }
            }

            fn to_json(&self) -> Value {
                self.name().into()
            }
        }
    )*};
}

choices! {
    /// A part of the status line.
    Segment, "segments": Model = "model", Context = "context", Cache = "cache", Cost = "cost",
        Limits = "limits", Queue = "queue";
    /// How much a session stashes.
    Level, "levels": Lite = "lite", Full = "full", Ultra = "ultra", Off = "off";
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
