//! The twelve or more words from which a wallet's keys are made.

use crate::{
    Match,
    list::List,
    words::{self, Word},
};

const FEWEST_WORDS: usize = 12;

static NAMES: List = List::new(
    "mnemonic seed recovery wallet phrase backup metamask ledger trezor bip39 semilla wiederherstell \
    récupération kurtarma сид фраз мнемони 助记词 助記詞 シード ニーモニック リカバリー 니모닉 시드 복구",
);

/// Hardly a sentence of twelve words does without these, and BIP 39 has none of them.
static GRAMMAR: List = List::new(
    "the and for are was not with from but has its our your their should which been were would \
    must does each than them these those seed phrase words mnemonic recovery der die das und ist \
    les des une los las del que",
);

pub fn find(text: &str) -> Vec<Match> {
    let whole = Word::new(text, 0);
    let mut found = Vec::new();
    let mut run: Vec<Word> = Vec::new();
    // Numbers and commas may stand between the words, as wallets show them.
    let parts = text.split(|c: char| !c.is_ascii_alphabetic() && c != '_' && c != '-');
    for word in parts.filter(|part| !part.is_empty()).map(|part| whole.part(part)) {
        let is_listed = (3..=8).contains(&word.text.len())
            && word.text.bytes().all(|letter| letter.is_ascii_lowercase())
            && !GRAMMAR.has(word.text);
        let is_next =
            run.last().is_some_and(|last| is_gap(&text[end(last)..word.start], run.len()));
        if !is_listed || !is_next {
            found.extend(phrase(text, &run));
            run.clear();
        }
        if is_listed {
            run.push(word);
        }
    }
    found.extend(phrase(text, &run));
    found
}

fn is_gap(between: &str, words_so_far: usize) -> bool {
    let is_numbered = between.contains(|c: char| c.is_ascii_digit());
    let is_complete = words_so_far >= FEWEST_WORDS && words_so_far.is_multiple_of(FEWEST_WORDS);
    let marks = if is_numbered { " \t\r\n,.)" } else { " \t\r\n,\"'" };
    let ends_the_phrase =
        is_complete && !is_numbered && between.contains(['"', '\'']) && !between.contains(',')
            || between.matches('\n').count() > 1;
    !ends_the_phrase && between.chars().all(|c| c.is_ascii_digit() || marks.contains(c))
}

fn phrase(text: &str, run: &[Word]) -> Option<Match> {
    if run.len() < FEWEST_WORDS {
        return None;
    }
    let bytes = run.first()?.start..end(run.last()?);
    let is_inflected = |word: &&Word| ["s", "ed", "ing"].iter().any(|it| word.text.ends_with(it));
    let is_prose = run.iter().filter(is_inflected).count() * 4 > run.len();
    let around = [words::tail(&text[..bytes.start], 100), words::head(&text[bytes.end..], 40)];
    let is_named = around.iter().any(|it| NAMES.occurs_in(&it.to_lowercase()));
    let is_alone = run.len().is_multiple_of(FEWEST_WORDS)
        && !text[bytes.clone()].contains(['\n', ','])
        && around[0].chars().next_back().is_none_or(|c| c == '\n')
        && around[1].chars().next().is_none_or(|c| c == '\n' || c == '\r');
    ((is_named || is_alone) && !is_prose).then_some(Match { kind: "seed phrase", bytes })
}

fn end(word: &Word) -> usize {
    word.start + word.text.len()
}
