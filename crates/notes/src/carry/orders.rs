//! Which of the user's sentences are worded like an order that outlasts its request, and which only agree.
//!
//! This decides what is cut last. It never changes how anything is quoted.

use std::{collections::HashMap, sync::LazyLock};

/// How surely a text says something about all later work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    None,
    /// It has a word that rules often have, and complaints too.
    Hint,
    Rule,
    Standing,
}

const STANDING_WORDS: &str = "never always ever forbidden prohibited henceforth whenever nie niemals immer \
    jamais toujours nunca siempre sempre jamás mai nooit altijd nigdy zawsze asla никогда всегда";
const STANDING_PHRASES: [&str; 19] = [
    "from now on",
    "going forward",
    "under no circumstances",
    "must not",
    "do not touch",
    "don't touch",
    "for the rest of",
    "off limits",
    "ab jetzt",
    "désormais",
    "永远",
    "始终",
    "禁止",
    "从现在",
    "以后",
    "絶対",
    "必ず",
    "절대",
    "항상",
];
const RULE_WORDS: &str = "don't dont must avoid rule remember important prefer shouldn't mustn't muss \
    нельзя";
const RULE_PHRASES: [&str; 10] = [
    "do not",
    "should not",
    "make sure",
    "不要",
    "不能",
    "必须",
    "ないで",
    "ないこと",
    "지 마",
    "반드시",
];
const HINT_WORDS: &str = "only without instead stop keep leave ensure should use cannot not no nicht kein \
    keine nur pas seulement sin solo não non не только";
const HINT_PHRASES: [&str; 2] = ["别", "只"];

static WORDS: LazyLock<HashMap<&str, Force>> = LazyLock::new(|| {
    let lists =
        [(HINT_WORDS, Force::Hint), (RULE_WORDS, Force::Rule), (STANDING_WORDS, Force::Standing)];
    lists.into_iter().flat_map(|(list, force)| list.split(' ').map(move |it| (it, force))).collect()
});

const AGREEMENT: &str = "yes yep yeah y ok okay sure fine good great perfect right correct agreed lgtm sounds \
    looks please pls thanks thank you do it that this these them both all go ahead on for proceed continue \
    implement apply the plan let's lets with option first second third last one a b c and so no nope ja \
    oui sí si да 好 好的 可以 是 继续 はい 네";
const LONGEST_AGREEMENT: usize = 60;

pub fn force(text: &str) -> Force {
    let text = text.to_lowercase().replace('’', "'");
    let by_words = text.split(ends_a_word).filter_map(|word| WORDS.get(word).copied());
    let phrases: [(&[&str], Force); 3] = [
        (&HINT_PHRASES, Force::Hint),
        (&RULE_PHRASES, Force::Rule),
        (&STANDING_PHRASES, Force::Standing),
    ];
    let by_phrases = phrases
        .into_iter()
        .filter_map(|(list, force)| list.iter().any(|it| text.contains(it)).then_some(force));
    by_words.chain(by_phrases).max().unwrap_or(Force::None)
}

/// A reply such as "do it" or "2", which means nothing without what it answered.
pub fn is_bare(text: &str) -> bool {
    let is_listed = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_digit()) || AGREEMENT.split(' ').any(|it| it == word)
    };
    text.len() <= LONGEST_AGREEMENT && text.to_lowercase().split(ends_a_word).all(is_listed)
}

/// It has the model go on with the request before, which therefore was not finished.
pub fn is_continuation(text: &str) -> bool {
    const STARTS: [&str; 6] = ["continue", "go on", "keep going", "carry on", "继续", "続けて"];
    text.len() <= LONGEST_AGREEMENT && {
        let text = text.trim().to_lowercase();
        STARTS.iter().any(|start| text.trim_start_matches("please ").starts_with(start))
    }
}

/// Each with its ending, so that together they are the text.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split_inclusive(['\n', '。', '！', '？']);
    lines.flat_map(|line| line.split_inclusive(". "))
}

fn ends_a_word(c: char) -> bool {
    !c.is_alphanumeric() && c != '\''
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_told_from_a_task_and_from_a_bare_reply() {
        let texts =
            ["Never push to main.", "请不要改数据库", "Rename whatever is left", "Don’t log it"];
        assert_eq!(texts.map(force), [Force::Standing, Force::Rule, Force::None, Force::Rule]);
        let replies = ["Yes, do it!", "2", "option b please", "do the billing page"];
        assert_eq!(replies.map(is_bare), [true, true, true, false]);
    }
}
