//! Holds the output that the manual shows to what Octet really prints.

use std::path::{Path, PathBuf};

const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

pub fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let files = fs_err::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    files.chain([root.join("README.md")]).filter(|page| page.extension().unwrap() == "md").collect()
}

/// Every fenced block of this language, each with its page.
pub fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let mut blocks = Vec::new();
    for page in pages() {
        for rest in
            fs_err::read_to_string(&page).unwrap().split(&format!("```{language}\n")).skip(1)
        {
            blocks.push((page.clone(), rest.split("```").next().unwrap().to_owned()));
        }
    }
    blocks
}

/// The words of a text, without the figures, ids and days that differ from run to run.
fn wording(text: &str) -> String {
    text.split_whitespace().filter(|word| !varies(word)).collect()
}

fn varies(word: &str) -> bool {
    let mut parts = word.split(|c: char| !c.is_alphanumeric());
    // One random id in a few thousand has no digit.
    let is_id = |part: &str| part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit());
    word.contains(|c: char| c.is_ascii_digit())
        || parts.any(|part| is_id(part) || WEEKDAYS.contains(&part))
}

/// Fails unless each line of `shown` is worded as in `real`. A line of only `…` stands for more.
#[track_caller]
pub fn assert_shows(page: &Path, shown: &str, real: &str) {
    for line in shown.lines().filter(|line| line.trim() != "…") {
        assert!(
            wording(real).contains(&wording(line)),
            "{page:?} shows\n{line}\nand Octet prints\n{real}"
        );
    }
}

/// The same for the `text` blocks that have `mark` in them, against a host's screen.
#[track_caller]
pub fn assert_screen(mark: &str, screen: &str) {
    let blocks =
        Vec::from_iter(blocks("text").into_iter().filter(|(_, block)| block.contains(mark)));
    assert!(!blocks.is_empty(), "the manual does not show {mark:?}");
    blocks.iter().for_each(|(page, block)| assert_shows(page, block, screen));
}

#[cfg(test)]
mod tests {
    use super::wording;

    #[test]
    fn an_id_without_a_digit_and_a_day_before_a_comma_are_no_wording() {
        assert_eq!(wording("wake daeefdde, on Tue, at 10:00"), "wakeonat");
    }
}
