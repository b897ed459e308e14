//! The text of an attic's files. No I/O happens here.

pub mod index;
pub mod item;
pub mod merge;

use octet_common::text::{fingerprint, printable};
pub use octet_notes::plain;

const MAX_SLUG: usize = 60;
/// In UTF-16 units, as Attic counts.
pub const MAX_HOOK: usize = 100;

/// The text of a list item, whichever bullet a formatter has given it.
pub fn bullet(line: &str) -> Option<&str> {
    let rest = line.trim().strip_prefix(['-', '*', '+'])?;
    rest.starts_with([' ', '\t']).then(|| rest.trim_start())
}

/// Whether git has left its conflict markers among these lines.
pub fn has_conflict<'a>(mut lines: impl Iterator<Item = &'a str>) -> bool {
    lines.any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>> "))
}

pub fn split_at_commas(values: &[String]) -> impl Iterator<Item = &str> {
    values.iter().flat_map(|value| value.split(',')).map(str::trim).filter(|it| !it.is_empty())
}

pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Lower-case letters, digits and dashes. Other letters would be lost, so they leave a fingerprint.
pub fn slug(text: &str) -> String {
    let lower = text.trim().to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-");
    if lower.contains(|c: char| c.is_alphanumeric() && !c.is_ascii()) {
        slug.truncate(MAX_SLUG - 9);
        let start = Some(slug.trim_end_matches('-')).filter(|it| !it.is_empty()).unwrap_or("item");
        return format!("{start}-{}", &fingerprint(lower.as_bytes())[8..]);
    }
    slug.truncate(MAX_SLUG);
    slug
}

/// The text as the end of an index line.
pub fn hook(text: &str) -> String {
    let text = one_line(&text.replace('·', "-").replace(['[', ']', '(', ')'], ""));
    if text.encode_utf16().count() <= MAX_HOOK {
        return text;
    }
    let mut units = 0;
    let fits = |c: &char| {
        units += c.len_utf16();
        units < MAX_HOOK
    };
    let start: String = text.chars().take_while(fits).collect();
    let end = start.rfind(' ').filter(|at| start[..*at].encode_utf16().count() > 60);
    format!("{}…", &start[..end.unwrap_or(start.len())])
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn any_text_gives_a_safe_slug_and_a_line_that_reads_back(text in "(?s).{0,150}|[./\\\\a ]{0,9}") {
            let (slug, hook) = (slug(&text), hook(&text));
            prop_assert!(slug.len() <= MAX_SLUG && slug.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-'));
            prop_assert!(hook.encode_utf16().count() <= MAX_HOOK);
            let entry = index::Entry { slug: "a", kind: "note", hook: &hook };
            let line = entry.to_string();
            prop_assert_eq!(index::Entry::parse(&line), Some(entry));
        }
    }
}
