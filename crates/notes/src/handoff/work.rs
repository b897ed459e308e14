//! What a session has done to its project: commits, uncommitted changes and the files that it edited.

use std::path::Path;

use octet_common::text::clip;
use octet_transcript::story::Story;

use super::{
    clean,
    fit::Section,
    lists::{MAX_ITEMS, distinct, list},
    words::items_under,
};
use crate::{Note, git};

const FILES: &str = "Files changed";

pub fn sections(story: &Story, loaded: &[&Note], folder: Option<&Path>) -> Vec<Section> {
    let commits = story.commits.iter().filter(|command| !command.contains("--no-edit"));
    let skipped = commits.clone().count().saturating_sub(MAX_ITEMS);
    let subjects = Vec::from_iter(commits.skip(skipped).map(|command| subject(&clean(command))));
    let lead =
        if story.is_pushed { "A push followed the last." } else { "No push followed the last." };
    let commits = list("Commits made", 8, subjects.iter().map(String::as_str).collect());
    let mut sections = vec![Section { lead: lead.into(), skipped, ..commits }];

    let status = folder.and_then(git::uncommitted);
    let (lead, changes) = match &status {
        Some(lines) if lines.is_empty() => ("None, says git.", Vec::new()),
        Some(lines) => ("From git status:", lines.iter().map(String::as_str).collect()),
        None if story.commits.is_empty() => ("", Vec::new()),
        None if story.changed_since_commit.is_empty() => (
            "Git could not be asked, so run git status. The editing tools changed no file after the last commit.",
            Vec::new(),
        ),
        None => (
            "Git could not be asked, so run git status. The editing tools changed these after the last commit:",
            relative(&story.changed_since_commit, folder),
        ),
    };
    if !lead.is_empty() {
        sections.push(
            Section { lead: lead.into(), ..list("Uncommitted changes", 6, changes) }
                .shown_if_empty(),
        );
    }
    let inherited = loaded.iter().flat_map(|note| items_under(note, FILES, "- "));
    let files = Vec::from_iter(inherited.chain(story.files.iter().cloned()));
    sections.push(list(FILES, 6, relative(&files, folder)));
    sections
}

fn relative<'a>(paths: &'a [String], folder: Option<&Path>) -> Vec<&'a str> {
    let inside = |path: &'a String| {
        folder
            .and_then(|folder| Path::new(path).strip_prefix(folder).ok()?.to_str())
            .unwrap_or(path)
    };
    distinct(paths.iter().map(inside).collect(), |path| path)
}

/// The first line of the message in a `git commit` command, or else the command itself.
fn subject(script: &str) -> String {
    let command = script.split_once(" commit").map_or(script, |(_, rest)| rest);
    let mut lines = command.lines();
    let first = lines.next().unwrap_or_default();
    let quoted = || {
        let (_, message) = first.split_once("m ").or(first.split_once("--message="))?;
        let quote = message.chars().next().filter(|c| "\"'".contains(*c));
        quote.map_or(message.split(' ').next(), |quote| message[1..].split(quote).next())
    };
    let message =
        if first.contains("<<") { lines.find(|line| !line.trim().is_empty()) } else { quoted() };
    clip(&message.map_or(format!("git commit{first}"), str::to_owned), 120)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_found_in_each_way_of_giving_a_message() {
        for (script, found) in [
            ("git add -A && git commit -m \"Fix it's bug\" && git push", "Fix it's bug"),
            ("git commit -am 'One\n\nmore'", "One"),
            ("git commit -m \"$(cat <<'EOF'\nAdd a cache\n\nWhy\nEOF\n)\"", "Add a cache"),
            ("git commit -F message.txt", "git commit -F message.txt"),
        ] {
            assert_eq!(subject(script), found);
        }
    }
}
