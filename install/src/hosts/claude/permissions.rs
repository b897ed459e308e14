//! Our allow rules in Claude Code's settings.

use anyhow::Result;
use octet_common::Shell;
use serde_json::{Value, json};

use super::plugin;
use crate::{
    binaries::QUEUE,
    found::Rules,
    json::{Document, child},
    merge::{Blanks, Outcome, note_blanks, restore_blanks},
    skills::{FOLDERS, RULES, Rule, Spelling},
};

const PERMISSIONS: &str = "/permissions";
const ALLOW: &str = "/permissions/allow";

/// The shells that Claude Code has a tool for. Each tool has allow rules of its own.
const SHELLS: &[Shell] =
    if cfg!(windows) { &[Shell::Posix, Shell::PowerShell] } else { &[Shell::Posix] };

/// The standing rules of these binaries, each with its binary.
pub fn wanted(spelling: Spelling, binaries: &[&str]) -> Result<Vec<(&'static str, String)>> {
    let mut rules = Vec::new();
    for rule in RULES.iter().filter(|rule| binaries.contains(&rule.binary)) {
        // A skill's own grant cannot name a path with parentheses.
        if rule.is_standing || spelling.command(rule.binary)?.contains(['(', ')']) {
            rules.extend(for_shells(spelling, rule)?.into_iter().map(|text| (rule.binary, text)));
        }
    }
    if binaries.contains(&QUEUE) {
        rules.push((QUEUE, plugin::RULE.into()));
    }
    Ok(rules)
}

pub fn for_shells(spelling: Spelling, rule: &Rule) -> Result<Vec<String>> {
    let spelled = |&shell: &Shell| {
        let tool = if shell == Shell::Posix { "Bash" } else { "PowerShell" };
        spell(Spelling { shell, ..spelling }, tool, &format!("{{{}}} {}", rule.binary, rule.words))
    };
    SHELLS.iter().map(spelled).collect()
}

/// A rule matches a command as it is written, quotes included.
pub fn spell(spelling: Spelling, tool: &str, template: &str) -> Result<String> {
    let mut pattern = template.to_owned();
    for name in FOLDERS {
        pattern = pattern.replace(&format!("{{{name}}}"), &in_a_rule(&spelling.folder(name)?));
    }
    let pattern = spelling.fill(&pattern)?;
    Ok(format!("{tool}({})", pattern.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)")))
}

/// `//home/me`, and for `C:/Users/me` it is `//c/Users/me`.
fn in_a_rule(path: &str) -> String {
    match path.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("//{}/{rest}", drive.to_lowercase()),
        _ if path.starts_with('~') => path.to_owned(),
        _ => format!("//{}", path.trim_start_matches('/')),
    }
}

pub fn recognise(document: &Document) -> Rules {
    let rules = document.items(ALLOW).iter().filter_map(Value::as_str);
    rules.filter_map(|rule| Some((rule.to_owned(), binary_of(rule)?.to_owned()))).collect()
}

fn binary_of(text: &str) -> Option<&'static str> {
    if text == plugin::RULE {
        return Some(QUEUE);
    }
    let pattern =
        text.strip_prefix("Bash(").or(text.strip_prefix("PowerShell("))?.strip_suffix(')')?;
    RULES.iter().find_map(|rule| {
        let command = pattern.strip_suffix(rule.words)?.strip_suffix(' ')?;
        let program = command.split(" --home ").next()?.trim_end_matches(['\'', '"']);
        let folder = program.trim_end_matches(".exe").strip_suffix(rule.binary)?;
        (folder.is_empty() || folder.ends_with("/bin/")).then_some(rule.binary)
    })
}

/// Gives `binaries` exactly the `wanted` rules.
pub fn merge(
    document: &mut Document,
    blanks: &mut Blanks,
    added: &mut Rules,
    binaries: &[&str],
    wanted: &[(&str, String)],
    outcome: &mut Outcome,
) -> Result<()> {
    let is_spare = |rule: &String, binary: &mut String| {
        binaries.contains(&binary.as_str()) && wanted.iter().all(|(_, wanted)| wanted != rule)
    };
    let spare: Vec<_> = added
        .iter_mut()
        .filter_map(|(rule, binary)| is_spare(rule, binary).then(|| rule.clone()))
        .collect();
    for rule in spare {
        added.remove(&rule);
        if let Some(index) = document.items(ALLOW).iter().position(|item| *item == rule) {
            document.remove(&child(ALLOW, index));
            restore_blanks(document, blanks, [ALLOW, PERMISSIONS]);
            outcome.removed.push(format!("the allow rule {rule}"));
        }
    }
    for (binary, rule) in wanted {
        document.require(PERMISSIONS, Value::is_object, "an object of permissions")?;
        document.require(ALLOW, Value::is_array, "a list of rules")?;
        if document.items(ALLOW).iter().any(|item| item == rule) {
            continue;
        }
        note_blanks(document, blanks, [PERMISSIONS, ALLOW]);
        match document.items(ALLOW).len() {
            0 => document.set(ALLOW, &json!([rule])),
            count => document.set(&child(ALLOW, count), &json!(rule)),
        }
        added.insert(rule.clone(), (*binary).to_owned());
        outcome.added.push(format!("the allow rule {rule}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_names_a_drive_as_a_folder() {
        assert_eq!(super::in_a_rule("C:/Octet/drafts"), "//c/Octet/drafts");
        assert_eq!(super::in_a_rule("/srv/octet/drafts"), "//srv/octet/drafts");
    }
}
