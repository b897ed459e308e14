//! Splitting text into words.

/// Passes on each run of letters and digits, and also the parts of one such as `HTTPServer`.
pub fn each(text: &str, mut take: impl FnMut(&str)) {
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        if run.is_ascii() || !run.contains(is_unspaced) {
            parts(run, &mut take);
            continue;
        }
        run.split(is_unspaced).filter(|run| !run.is_empty()).for_each(|run| parts(run, &mut take));
        for run in run.split(|c| !is_unspaced(c)) {
            let starts: Vec<_> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
            for length in [1, 2] {
                starts.windows(length + 1).for_each(|span| take(&run[span[0]..span[length]]));
            }
        }
    }
}

fn parts(run: &str, take: &mut impl FnMut(&str)) {
    take(run);
    let (bytes, mut start) = (run.as_bytes(), 0);
    for at in (1..bytes.len()).filter(|&at| bytes[at].is_ascii_uppercase()) {
        let ends_capitals = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        if !bytes[at - 1].is_ascii_uppercase() || ends_capitals {
            take(&run[start..at]);
            start = at;
        }
    }
    if start > 0 {
        take(&run[start..]);
    }
}

/// Thai, Japanese and Chinese put no space between words, and Korean joins its particles to them.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}
