//! A response has a row for each of its blocks, and the rows are the same but for that block.
//! So a long scan parses the first, and only compares the others with it.

use memchr::{memchr, memchr2_iter};

use super::glance;
use crate::json::place;

/// What the response that was parsed last has around its block, as it is written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    before: Vec<u8>,
    /// It has the usage, which may still grow from one row to the next.
    after: Vec<u8>,
}

impl Frame {
    /// `content` is a part of `line`. A row that is written in another order has no frame.
    pub fn remember(&mut self, line: &[u8], content: &[u8]) {
        self.before.clear();
        self.after.clear();
        let start = (content.as_ptr() as usize).wrapping_sub(line.as_ptr() as usize);
        let Some((before, rest)) = line.split_at_checked(start) else { return };
        if let Some((before, after)) =
            after_parent(before).zip(rest_of_message(&rest[content.len()..]))
        {
            self.before.extend_from_slice(before);
            self.after.extend_from_slice(after);
        }
    }

    /// The content of a row that has this frame, and so says nothing else that is new.
    pub fn content_of<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        if self.before.is_empty() || !line.trim_ascii_end().ends_with(b"}") {
            return None;
        }
        let rest = after_parent(line)?.strip_prefix(&self.before[..])?;
        let (content, after) = rest.split_at(usage_in(rest)?.checked_sub(usage_in(&self.after)?)?);
        (after.starts_with(&self.after) && !glance::is_copy(line)).then_some(content)
    }
}

/// Each row has another parent, which is its first field.
fn after_parent(line: &[u8]) -> Option<&[u8]> {
    let rest = line.strip_prefix(br#"{"parentUuid":"#)?;
    Some(&rest[memchr(b',', rest)?..]).filter(|it| it.starts_with(br#","isSidechain":"#))
}

fn usage_in(text: &[u8]) -> Option<usize> {
    place!(text, r#","usage":{"#)
}

/// Up to the brace that closes the message.
fn rest_of_message(rest: &[u8]) -> Option<&[u8]> {
    let mut open = 1;
    let end = memchr2_iter(b'{', b'}', rest).find(|brace| {
        open += if rest[*brace] == b'{' { 1 } else { -1 };
        open == 0
    })?;
    Some(&rest[..=end])
}
