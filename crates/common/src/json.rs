//! JSON as the hosts write it.

use serde::de::DeserializeOwned;

/// A host may cut a text in the middle of an emoji, which leaves an escape for half a character.
/// JavaScript reads that and serde does not, so here it becomes U+FFFD.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    match serde_json::from_slice(json) {
        Err(error) if !error.is_data() => serde_json::from_slice(&without_lone_surrogates(json)),
        outcome => outcome,
    }
}

#[cold]
pub fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    const ESCAPE: usize = r"\ud83d".len();
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut repaired = json.to_vec();
    let mut at = 0;
    while at < json.len() {
        at += match (unit_at(at), json[at]) {
            (Some(0xd800..0xdc00), _) if matches!(unit_at(at + ESCAPE), Some(0xdc00..0xe000)) => {
                2 * ESCAPE
            }
            (Some(0xd800..0xe000), _) => {
                repaired[at..at + ESCAPE].copy_from_slice(br"\ufffd");
                ESCAPE
            }
            (_, b'\\') => 2,
            _ => 1,
        };
    }
    repaired
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_a_character_costs_no_more_than_itself() {
        let json = br#""\ud83d\ude00 \ud83d, \ude00\ud83d \\ud83d \ud83d""#;
        assert_eq!(
            super::parse::<String>(json).unwrap(),
            "😀 \u{fffd}, \u{fffd}\u{fffd} \\ud83d \u{fffd}"
        );
    }
}
