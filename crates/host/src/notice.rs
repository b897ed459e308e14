//! Words of Octet's in front of a session's name. The name can always be told from them again.

use std::fmt;

pub const OPENING: &str = "[Octet: ";
const CLOSING: char = ']';

#[derive(Debug, PartialEq)]
pub struct Labelled<'a> {
    /// It has no closing bracket.
    pub notice: Option<&'a str>,
    pub name: &'a str,
}

impl Labelled<'_> {
    pub fn read(text: &str) -> Labelled<'_> {
        match text.strip_prefix(OPENING).and_then(|rest| rest.split_once(CLOSING)) {
            Some((notice, name)) => Labelled { notice: Some(notice), name: name.trim_start() },
            None => Labelled { notice: None, name: text },
        }
    }
}

impl fmt::Display for Labelled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.notice {
            Some(notice) => write!(f, "{OPENING}{notice}{CLOSING} {}", self.name),
            None => f.write_str(self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_comes_back() {
        for name in ["", "Paging", "[WIP] fix a[0]", "[Octet] notes", "請求 ] "] {
            for notice in [None, Some("Compact now: $0.48.")] {
                let labelled = Labelled { notice, name };
                assert_eq!(Labelled::read(&labelled.to_string()), labelled);
            }
        }
    }
}
