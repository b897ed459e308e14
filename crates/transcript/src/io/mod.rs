//! The lines of a growing file, from either end, in bounded memory. A huge one comes abridged.

mod abridge;
mod backward;
mod forward;
mod search;

pub(crate) use backward::Backward;
pub(crate) use forward::{Forward, each_in};
pub(crate) use search::{Search, search};

#[cfg(test)]
mod tests {
    use std::io::Write;

    use memchr::memrchr;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn both_directions_give_the_lines_that_were_written(
            lengths in prop::collection::vec(prop_oneof![0..40usize, 8180..8200usize, 0..600_000usize], 0..12),
            finished: bool,
        ) {
            let mut lines: Vec<_> = lengths.iter().zip(b'a'..).map(|(&n, byte)| vec![byte; n]).collect();
            let mut text = lines.join(&b'\n');
            text.extend(finished.then_some(b'\n'));
            lines.retain(|line| !line.is_empty());
            let mut file = tempfile::tempfile()?;
            file.write_all(&text)?;

            let (mut backward, mut seen) = (Backward::new(&file, 0..text.len() as u64), Vec::new());
            while let Some((offset, line)) = backward.next()? {
                prop_assert!(text[offset as usize..].starts_with(line));
                seen.insert(0, line.to_vec());
            }
            seen.retain(|line| !line.is_empty());
            prop_assert!(seen == lines);

            let mut seen = Vec::new();
            each_in(&text[..], |line| seen.push(line.to_vec()))?;
            seen.retain(|line| !line.is_empty());
            prop_assert!(seen == lines);

            let (mut forward, mut seen) = (Forward::new(&file, 0)?, Vec::new());
            while let Some(line) = forward.next()? {
                seen.push(line.trim_ascii_end().to_vec());
            }
            seen.retain(|line| !line.is_empty());
            prop_assert!(seen == lines);
            prop_assert_eq!(forward.offset as usize, memrchr(b'\n', &text).map_or(0, |at| at + 1));
        }
    }
}
