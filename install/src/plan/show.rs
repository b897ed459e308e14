//! A plan as text: a diff beforehand, or an account afterwards.

use similar::TextDiff;

use super::{Change, Detail, Kind, Outcome, Plan, Write};

impl Plan {
    /// The changes as a unified diff.
    pub fn preview(&self) -> String {
        let shown = self.changes.iter().map(|change| match change {
            Change::Write(Write { kind: Kind::Record, .. }) | Change::RemoveIfEmpty(_) => {
                String::new()
            }
            Change::Write(Write { kind: Kind::Laid, path, before: None, .. }) => {
                format!("Would write {}\n", path.display())
            }
            Change::Write(Write { kind: Kind::Laid, path, after: None, .. })
            | Change::RemoveBinary(path)
            | Change::Remove(path) => format!("Would remove {}\n", path.display()),
            Change::Write(write) => diff(write),
            Change::CopyBinary { to, .. } => format!("Would copy {}\n", to.display()),
        });
        match shown.collect::<String>() {
            text if text.is_empty() => self.account(),
            text => format!("{text}\nThis was a dry run: nothing was written.\n{}", self.left()),
        }
    }

    /// All that was done and all that is left, for the end of a run.
    pub fn account(&self) -> String {
        self.close(self.done.iter().flat_map(|outcome| outcome.lines(Detail::Full)).collect())
    }

    /// The account of an uninstall, which names the places and not each entry.
    pub fn account_of_removal(&self) -> String {
        let is_tune = |outcome: &&Outcome| matches!(outcome, Outcome::TuneUndone { .. });
        let lines = |outcome: &Outcome| outcome.lines(Detail::Places);
        let mut all = Vec::from_iter(self.done.iter().filter(is_tune).flat_map(lines));
        let places = Vec::from_iter(self.done.iter().filter(|it| !is_tune(it)).flat_map(lines));
        if !places.is_empty() {
            all.push("Octet's entries are gone from these places:".into());
        }
        self.close([all, places].concat())
    }

    fn close(&self, mut lines: Vec<String>) -> String {
        if lines.is_empty() {
            lines.push(format!("Nothing changed. {}", self.idle).trim_end().to_owned());
        }
        lines.extend(self.backups.iter().map(|path| format!("Backup: {}", path.display())));
        format!("{}\n{}", lines.join("\n"), self.left())
    }

    fn left(&self) -> String {
        let items: String =
            self.todo.iter().map(|item| format!("- {}\n", item.replace('\n', "\n    "))).collect();
        if items.is_empty() { items } else { format!("\nLeft for you:\n{items}") }
    }
}

fn diff(Write { path, before, after, .. }: &Write) -> String {
    let [old_name, new_name] = [before, after].map(|text| {
        if text.is_some() { path.display().to_string() } else { "/dev/null".to_owned() }
    });
    let [old, new] = [before, after].map(|text| text.as_deref().unwrap_or_default());
    TextDiff::from_lines(old, new).unified_diff().header(&old_name, &new_name).to_string()
}
