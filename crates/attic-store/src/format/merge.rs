//! Three-way merges of the two files that every branch appends to.

use std::collections::{HashMap, HashSet};

use super::index::Entry;

/// An index line is known by its slug, and any other by its text.
fn key(line: &str) -> &str {
    Entry::parse(line).map_or(line, |entry| entry.slug)
}

/// A removal beats a change, so that what one side has archived stays archived. Of two changes ours wins.
pub fn merge(base: &str, ours: &str, theirs: &str) -> String {
    let texts = [base, ours, theirs].map(super::plain);
    let [base, ours, theirs] = texts
        .each_ref()
        .map(|text| text.lines().map(|line| (key(line), line)).collect::<HashMap<_, _>>());
    let is_dropped =
        |key| base.contains_key(key) && !(ours.contains_key(key) && theirs.contains_key(key));
    let is_theirs = |key| ours.get(key) == base.get(key) && theirs.get(key) != base.get(key);
    let mut seen = HashSet::new();
    let own = texts[1].lines().filter(|line| line.is_empty() || !is_theirs(key(line)));
    let added = texts[2].lines().filter(|line| !line.is_empty() && is_theirs(key(line)));
    let mut lines: Vec<_> = own
        .chain(added)
        .filter(|line| line.is_empty() || (!is_dropped(key(line)) && seen.insert(key(line))))
        .collect();
    if !lines.iter().any(|line| Entry::parse(line).is_some()) {
        sort_decisions(&mut lines);
    }
    lines.join("\n") + "\n"
}

/// By date, among the places that dated lines have.
fn sort_decisions(lines: &mut [&str]) {
    let date = |line: &str| Some(line.strip_prefix("- ")?.split_once(" · ")?.0.to_owned());
    let mut dated: Vec<_> = lines.iter().copied().filter(|line| date(line).is_some()).collect();
    dated.sort_by_key(|line| date(line));
    lines
        .iter_mut()
        .filter(|line| date(line).is_some())
        .zip(dated)
        .for_each(|(place, line)| *place = line);
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn index(hooks: &[Option<u8>]) -> String {
        let line = |(slug, hook): (usize, &Option<u8>)| {
            Some(format!("- [{slug}](items/{slug}.md) · note · {}\n", (*hook)?))
        };
        format!("# Attic index\n\n{}", String::from_iter(hooks.iter().enumerate().filter_map(line)))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn each_line_follows_the_side_that_changed_it(slugs in prop::collection::vec(prop::array::uniform3(prop::option::of(0..3u8)), 0..9)) {
            let [base, ours, theirs] = [0, 1, 2].map(|side| index(&Vec::from_iter(slugs.iter().map(|it| it[side]))));
            let expected = slugs.iter().map(|&[base, ours, theirs]| match base {
                Some(_) if ours.is_none() || theirs.is_none() => None,
                _ if ours == base => theirs,
                _ => ours,
            });
            let sorted = |text: &str| {
                let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
                lines.sort();
                lines
            };
            let merged = merge(&base, &ours, &theirs);
            prop_assert!(merged.starts_with("# Attic index\n\n"));
            prop_assert_eq!(sorted(&merged), sorted(&index(&Vec::from_iter(expected))));
        }
    }
}
