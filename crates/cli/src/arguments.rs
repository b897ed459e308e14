//! A command line that fits its command's declaration.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
    str::FromStr,
};

use anyhow::Result;

use super::{Flag, usage};

/// Flags are asked for by their names without dashes.
#[derive(Clone, Default)]
pub struct Arguments {
    pub operands: Vec<String>,
    /// A flag that takes no value has an empty one.
    pub(super) flags: Vec<(&'static Flag, OsString)>,
}

impl Arguments {
    fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a OsStr> {
        let given = self.flags.iter().filter(move |(flag, _)| flag.name == name);
        given.map(|(_, value)| value.as_os_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    /// Every value of a repeatable flag. The parser has made sure that text is UTF-8.
    pub fn texts<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.values(name).filter_map(OsStr::to_str)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts(name).next()
    }

    /// The values of a flag that takes them with commas between.
    pub fn list<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.texts(name).flat_map(|text| text.split(',')).map(str::trim)
    }

    pub fn paths<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Path> {
        self.values(name).map(Path::new)
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.paths(name).next()
    }

    /// A flag's value, checked; an error names the flag and the value.
    pub fn value<T: FromStr<Err: Into<anyhow::Error>>>(&self, name: &str) -> Result<Option<T>> {
        self.text(name).map(|text| super::parse(&format!("--{name}"), text)).transpose()
    }

    pub fn operand(&self) -> Option<&str> {
        self.operands.first().map(String::as_str)
    }

    /// Fails if both flags were given, where one would make the other go unheeded.
    pub fn not_both(&self, one: &str, other: &str) -> Result<()> {
        if self.has(one) && self.has(other) {
            return Err(usage(format!("give --{one} or --{other}, not both")));
        }
        Ok(())
    }
}
