//! A summary or a note as its headed parts, so that shortening it moves no text under another heading.

/// A longer label before a colon is a sentence.
const LONGEST_LABEL: usize = 48;

/// Each part starts with its heading, except perhaps the first.
pub fn parts(text: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    let mut is_in_code = false;
    for line in text.lines() {
        is_in_code ^= line.trim_start().starts_with("```");
        match parts.last_mut().filter(|_| is_in_code || heading(line).is_none()) {
            Some(part) => part.extend(["\n", line]),
            None => parts.push(line.to_owned()),
        }
    }
    parts
}

/// The heading that a part starts with: `## Plan`, `4. Errors and fixes:` or `**Pending**`.
pub fn heading(part: &str) -> Option<&str> {
    let line = part.lines().next()?.trim_end();
    if line.starts_with('#') {
        return Some(line);
    }
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_marked = line.starts_with("**") || (unnumbered != line && unnumbered.starts_with(". "));
    let end = match line.find(':') {
        Some(colon) if is_marked || colon + 1 == line.len() => colon + 1,
        None if is_marked && line.ends_with("**") => line.len(),
        _ => return None,
    };
    let is_label = end <= LONGEST_LABEL && !line.starts_with([' ', '\t', '-']);
    is_label.then(|| &line[..end])
}
