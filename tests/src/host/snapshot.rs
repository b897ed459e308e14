//! A terminal at one instant, and what it tells about the host in it.

pub(super) struct Snapshot {
    pub ended: bool,
    cursor_row: usize,
    title: String,
    rows: Vec<String>,
}

impl Snapshot {
    /// One call to tmux, so that the parts agree. Until a program sets a title, it is the machine's name.
    pub const COMMAND: [&str; 6] = [
        "display-message",
        "-p",
        "#{pane_dead} #{cursor_y} #{?#{==:#{pane_title},#{host}},,#{pane_title}}",
        ";",
        "capture-pane",
        "-p",
    ];

    pub fn parse(output: &str) -> Self {
        let mut lines = output.lines();
        let mut fields = lines.next().unwrap().splitn(3, ' ');
        Self {
            ended: fields.next() == Some("1"),
            cursor_row: fields.next().unwrap().parse().unwrap(),
            title: fields.next().unwrap_or_default().into(),
            rows: lines.map(String::from).collect(),
        }
    }

    /// A pane that Claude Code has docked at the side comes last, so that its lines read on.
    pub fn screen(&self) -> String {
        let has_dock =
            self.rows.first().is_some_and(|row| row.contains('│') && row.trim_end().ends_with('✕'));
        let halves = self
            .rows
            .iter()
            .map(|row| row.split_once('│').filter(|_| has_dock).unwrap_or((row, "")));
        let (main, dock): (Vec<&str>, Vec<&str>) = halves.unzip();
        let rows = main.into_iter().chain(dock).filter(|row| !row.trim().is_empty());
        rows.collect::<Vec<_>>().join("\n")
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// Both hosts give their terminal a title once they have a session.
    pub fn has_title(&self) -> bool {
        !self.title.is_empty()
    }

    /// Only the end is compared, since a long line scrolls in its box. An empty box shows a hint,
    /// and earlier prompts stand above it, so the text must end the cursor's row.
    pub fn was_just_typed(&self, text: &str) -> bool {
        let text: Vec<char> = squeeze(text).chars().collect();
        let end: String = text[text.len().saturating_sub(40)..].iter().collect();
        let rows = &self.rows[..=self.cursor_row.min(self.rows.len() - 1)];
        // A command may be followed by a hint at its arguments.
        squeeze(&rows.concat()).ends_with(&end)
            || text.first() == Some(&'/') && squeeze(rows.last().unwrap()).contains(&end)
    }

    /// Codex spins a Braille pattern in the title. Claude Code spins a star before "Thinking…".
    pub fn is_busy(&self) -> bool {
        let spinning = |row: &String| {
            row.starts_with(['·', '*', '✢', '✳', '✶', '✻', '✽']) && row.contains('…')
        };
        self.title.starts_with(|first| ('\u{2800}'..='\u{28ff}').contains(&first))
            || self.rows.iter().any(|row| spinning(row) || row.contains("esc to interrupt"))
            || self.codex_has_an_open_turn()
    }

    /// A quick answer may show before any spinner does. Only a turn's end brings its time, or an error.
    fn codex_has_an_open_turn(&self) -> bool {
        let Some(prompt_box) = self.rows.iter().rposition(|row| row.starts_with('›')) else {
            return false;
        };
        let above = &self.rows[..prompt_box];
        // A compaction is a turn of its own, unless the work goes on after it.
        let last_item = above.iter().rposition(|row| row.starts_with(['›', '•']));
        let compaction = last_item.filter(|row| above[*row].starts_with("• Context compacted"));
        let start = compaction.or(above.iter().rposition(|row| row.starts_with('›')));
        let turn = &above[start.unwrap_or(0)..];
        turn.iter().any(|row| row.starts_with('•'))
            && !turn.iter().any(|row| row.contains("Worked for ") || row.starts_with('■'))
    }
}

/// Hosts wrap and indent text as they see fit, so comparisons leave out all white space.
pub(super) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_codex_turn_is_over_once_it_shows_its_time() {
        for (rows, is_busy) in [
            ("", false),
            ("› on\n• answer", true),
            ("› on\n• answer\n  Worked for <1s", false),
            ("› on\n▸ Worked for <1s\n• answer", false),
            ("› on\n• answer\n■ unexpected status", false),
            ("• Context compacted", true),
            ("› on\n▸ Worked for 3s\n• Context compacted\n• answer", false),
        ] {
            let output =
                format!("0 0 project\n› go\n• first\n  Worked for 1s\n{rows}\n› Ask Codex");
            assert_eq!(Snapshot::parse(&output).is_busy(), is_busy, "{rows}");
        }
    }
}
