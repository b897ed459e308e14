//! Making a bill's labels fit to be stored: masked, printable and short.

use std::collections::HashMap;

use octet_common::text::{clip, gist};
use octet_transcript::labels::Labels;

/// In characters: what is kept of a title or a subject, and how much of it is masked at most.
const LONGEST_LABEL: usize = 80;
const LONGEST_MASKED: usize = 4000;
/// So many printed characters hold a label, and what may show a part of it to be a credential.
const OPENING: usize = 3 * LONGEST_LABEL;
const MAX_REMEMBERED: usize = 2000;

#[derive(Default)]
pub struct Masker {
    /// The labels of recent subjects. Sessions read the same files and run the same commands.
    remembered: HashMap<String, String>,
    /// How many texts have been searched for credentials.
    pub texts_masked: u64,
}

impl Masker {
    pub fn mask(&mut self, labels: &mut Labels) {
        labels.title = labels.title.as_deref().map(|title| self.label(title));
        if self.remembered.len() > MAX_REMEMBERED {
            self.remembered.clear();
        }
        for subject in &mut labels.subjects {
            if !self.remembered.contains_key(&subject.text) {
                let label = self.label(&subject.text);
                self.remembered.insert(subject.text.clone(), label);
            }
            subject.text = self.remembered[&subject.text].clone();
        }
    }

    pub fn label(&mut self, text: &str) -> String {
        let opening = opening(text);
        let mut masked = self.masked(opening);
        // A credential may go on below the opening, and its mask leaves room for more text.
        if opening.len() < text.len() && masked != opening {
            masked = self.masked(text);
        }
        shortened(&gist(&masked, LONGEST_MASKED))
    }

    fn masked(&mut self, text: &str) -> String {
        self.texts_masked += 1;
        octet_secrets::mask(&clip(text, LONGEST_MASKED)).0
    }
}

/// The lines that fill an [`OPENING`] and one more, since a label's end may need the line below it.
fn opening(text: &str) -> &str {
    let (mut end, mut printed) = (0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        if printed >= OPENING && !line.trim().is_empty() {
            break;
        }
        printed += gist(&clip(line, LONGEST_MASKED), OPENING).chars().count();
    }
    &text[..end]
}

/// A path keeps its end, and other text its start.
fn shortened(text: &str) -> String {
    let excess = text.chars().count().saturating_sub(LONGEST_LABEL);
    match excess > 0 && !text.contains(' ') && text.contains(['/', '\\']) {
        true => format!("…{}", String::from_iter(text.chars().skip(excess + 1))),
        false => clip(text, LONGEST_LABEL),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_what_masking_the_whole_text_gives() {
        let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n".repeat(12);
        let key = format!("-----BEGIN {0}-----\n{body}-----END {0}-----", "PRIVATE KEY");
        let long = "and so on ".repeat(30);
        let pieces =
            ["Fix it", "password:", "x7Kq9-Lm2pZr", "\n", "\n\n", " ", "\x1b[31m", &key, &long];
        for seed in 0..80 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text = String::from_iter((0..14).filter_map(|_| random.choice(pieces)));
            let whole = shortened(&gist(&Masker::default().masked(&text), LONGEST_MASKED));
            assert_eq!(Masker::default().label(&text), whole, "{text:?}");
        }
    }
}
