//! A huge row cut down before it is parsed, since a parsed row takes many times its bytes.

use std::ops::Range;

use memchr::{memchr, memchr2};

/// A row up to this long is left alone, and a longer one may have this much outside its strings.
const SMALL: usize = 1 << 20;
/// A longer line is passed over. Even a row with a PDF in it twice stays below this.
pub(crate) const MAX_LINE: u64 = 96 << 20;
/// The most that is left of a row.
pub(crate) const MAX_ROW: usize = 16 << 20;
/// Of each end of a long string. Far more than a handoff shows, so no cut credential gets there.
const KEPT_END: usize = 64 << 10;
const GAP: &[u8] = r"\n[…]\n".as_bytes();

/// Drops the middle of each long string, in place, and returns the row's new length.
/// What is still too large is broken off, and is then passed over like any half-written row.
pub(crate) fn abridge(row: &mut [u8]) -> usize {
    if row.len() <= SMALL {
        return row.len();
    }
    let (mut read, mut kept, mut structure) = (0, 0, 0);
    while read < row.len() && kept < MAX_ROW && structure < SMALL {
        let text = next_string(row, read);
        let before = (text.start - read).min(SMALL - structure);
        structure += before + 1;
        keep(row, read..read + before, &mut kept);
        if structure >= SMALL {
            break;
        }
        read = row.len().min(text.end + 1);
        let mut rest = text.start;
        if text.len() > 2 * KEPT_END + GAP.len() {
            let head = (text.start..text.start + KEPT_END).rfind(|at| can_cut(row, *at));
            rest = (text.end - KEPT_END..text.end).find(|at| can_cut(row, *at)).unwrap_or(text.end);
            keep(row, text.start..head.unwrap_or(text.start), &mut kept);
            row[kept..][..GAP.len()].copy_from_slice(GAP);
            kept += GAP.len();
        }
        keep(row, rest..read, &mut kept);
    }
    kept.min(MAX_ROW)
}

fn keep(row: &mut [u8], bytes: Range<usize>, kept: &mut usize) {
    row.copy_within(bytes.clone(), *kept);
    *kept += bytes.len();
}

/// What is between the next pair of quotes. The row's end stands in for a missing one.
fn next_string(row: &[u8], from: usize) -> Range<usize> {
    let start = memchr(b'"', &row[from..]).map_or(row.len(), |quote| from + quote + 1);
    let mut end = start;
    while let Some(step) = row.get(end..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        if row[end + step] == b'"' {
            return start..end + step;
        }
        end += step + 2;
    }
    start..row.len()
}

/// Whether a character certainly starts here. `\u` may be the second half of one.
fn can_cut(row: &[u8], at: usize) -> bool {
    let (before, here) = (&row[at.saturating_sub(6)..at], &row[at..]);
    match here {
        [b'\\', b'u', ..] | [0x80..0xc0, ..] => false,
        [b'\\', ..] => !before.ends_with(b"\\"),
        _ => !before.contains(&b'\\'),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{Value, json};

    use super::*;

    fn abridged(row: &str) -> Vec<u8> {
        let mut row = row.as_bytes().to_vec();
        let length = abridge(&mut row);
        row[..length].to_vec()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn a_long_string_keeps_its_ends_and_the_row_all_else(
            pieces in prop::collection::vec(
                prop::sample::select(&["a", "plain words", "é", "🦀", r"\\", r#"\""#, r"\n", r"\u00e9", r"\ud83e\udd80"][..]),
                1..7,
            ),
        ) {
            let long = pieces.concat().repeat(SMALL / pieces.concat().len() + 1);
            let row = format!(r#"{{"id":"a\"b\\","text":"{long}","usage":[1,{{"n":2}}]}}"#) + "\n";
            let (whole, short) = (serde_json::from_str::<Value>(&row)?, abridged(&row));
            prop_assert!(short.len() < 3 * KEPT_END && short.ends_with(b"\n"));

            let mut short: Value = serde_json::from_slice(&short)?;
            let (text, whole) = (short["text"].take(), whole["text"].as_str().unwrap());
            let (head, tail) = text.as_str().unwrap().split_once("\n[…]\n").unwrap();
            prop_assert!(whole.starts_with(head) && whole.ends_with(tail));
            if pieces.iter().any(|piece| ["plain words", r"\n"].contains(piece)) && !pieces.contains(&r"\\") {
                prop_assert!(head.len().min(tail.len()) > KEPT_END / 6);
            }
            prop_assert_eq!(short, json!({"id": "a\"b\\", "text": null, "usage": [1, {"n": 2}]}));
        }

        #[test]
        fn any_bytes_come_out_no_longer(
            runs in prop::collection::vec((prop::sample::select(&b"\"\\u x\xff"[..]), prop_oneof![1..4usize, 131_070..131_090usize]), 0..8),
        ) {
            let mut row = format!("\"{}\"", "x".repeat(SMALL)).into_bytes();
            runs.iter().for_each(|(byte, count)| row.resize(row.len() + count, *byte));
            prop_assert!(abridge(&mut row) < row.len());
        }
    }

    #[test]
    fn a_small_row_is_left_alone() {
        let row = json!({"text": "x".repeat(SMALL - 20)}).to_string();
        assert!(abridged(&row) == row.as_bytes());
    }

    #[test]
    fn a_row_of_countless_values_is_broken_off() {
        for (value, count, most) in
            [("0".into(), SMALL, SMALL), (format!("\"{}\"", "x".repeat(9000)), 2000, MAX_ROW)]
        {
            let short = abridged(&format!("[{}0]", format!("{value},").repeat(count)));
            assert_eq!(short.len(), most);
            assert!(serde_json::from_slice::<Value>(&short).is_err());
        }
    }
}
