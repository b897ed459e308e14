//! Sections that are lists.

use std::collections::HashSet;

use super::{
    fit::{Keep, Section},
    one_line,
};

/// No section has room for more items than this, so no more are masked.
pub const MAX_ITEMS: usize = 60;

/// Of a repeated text the last counts, since it overrules what came between.
pub fn distinct<T: ?Sized>(mut items: Vec<&T>, text: fn(&T) -> &str) -> Vec<&T> {
    let mut seen = HashSet::new();
    items.reverse();
    items.retain(|item| seen.insert(text(*item)));
    items.reverse();
    items
}

/// The latest items of a list that may be long.
pub fn list(heading: &'static str, weight: usize, items: Vec<&str>) -> Section {
    let skipped = items.len().saturating_sub(MAX_ITEMS);
    let lines = items[skipped..].iter().map(|item| format!("- {}", one_line(item)));
    Section { skipped, ..Section::new(heading, weight, Keep::Last, lines) }
}
