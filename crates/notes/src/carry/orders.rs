//! Which of the user's sentences are worded like an order that outlasts its request, and which only agree.
//!
//! This decides what is cut last. It never changes how anything is quoted.

/// How surely a text says something about all later work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    None,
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
const RULE_WORDS: &str = "don't dont must only avoid without instead stop rule remember important prefer \
    keep leave ensure cannot shouldn't mustn't not no nicht kein keine nur muss pas seulement sin solo \
    não non не нельзя только";
const RULE_PHRASES: [&str; 10] =
    ["make sure", "不要", "不能", "必须", "别", "只", "ないで", "ないこと", "지 마", "반드시"];

const AGREEMENT: &str = "yes yep yeah y ok okay sure fine good great perfect right correct agreed lgtm sounds \
    looks please pls thanks thank you do it that this these them both all go ahead on for proceed continue \
    implement apply the plan let's lets with option first second third last one a b c and so no nope ja \
    oui sí si да 好 好的 可以 是 继续 はい 네";
const LONGEST_AGREEMENT: usize = 60;

pub fn force(text: &str) -> Force {
    let text = text.to_lowercase().replace('’', "'");
    let has = |listed: &str, phrases: &[&str]| {
        phrases.iter().any(|phrase| text.contains(phrase))
            || listed.split(' ').any(|word| has_word(&text, word))
    };
    if has(STANDING_WORDS, &STANDING_PHRASES) {
        Force::Standing
    } else if has(RULE_WORDS, &RULE_PHRASES) {
        Force::Rule
    } else {
        Force::None
    }
}

/// A reply such as "do it" or "2", which means nothing without what it answered.
pub fn is_bare(text: &str) -> bool {
    let is_listed = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_digit()) || AGREEMENT.split(' ').any(|it| it == word)
    };
    text.len() <= LONGEST_AGREEMENT && text.to_lowercase().split(ends_a_word).all(is_listed)
}

/// Each with its ending, so that together they are the text.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split_inclusive(['\n', '。', '！', '？']);
    lines.flat_map(|line| line.split_inclusive(". "))
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        let around = [text[..at].chars().next_back(), text[at + word.len()..].chars().next()];
        around.into_iter().flatten().all(ends_a_word)
    })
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
