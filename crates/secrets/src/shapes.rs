//! What credentials look like.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::doubt;

/// A kind, a pattern, and a test that the value must pass. The value is the pattern's last group
/// that matched, or without groups the whole match. Of two that start together, the earlier names it.
type Shape = (&'static str, &'static str, fn(&str) -> bool);

/// `NAME = VALUE` in most syntaxes, with the value in quotes or bare.
macro_rules! assigned_to {
    ($names:literal) => {
        concat!(
            "(?i)(?:", $names, r#")(?:\\?["'`\]]){0,2}\**[ \t]*(?::=|=>|[:=])\**[ \t]*"#,
            r#"(?:\\?"([^"\n\\]+(?:\\[^"\n][^"\n\\]*)*)\\?"|'([^'\n]+)'|`([^`\n]+)`|([^\s"'`,;\\]+))"#
        )
    };
}

const SHAPES: &[Shape] = &[
    (
        "private key",
        concat!(
            r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----",
            // To the end marker, or in a key that was cut short to the last line of base64.
            r"(?:(?s:.*?)-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----",
            r"|(?:(?:\s|\\[nr])+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+: [^\n\\]*))*)"
        ),
        |_| true,
    ),
    ("private key", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}", |_| true),
    ("API key", r"\bsk-[\w-]{2,}(?:\.[\w-]{6,})*", |key| key.len() >= 19 && doubt::is_key(key)),
    ("GitHub token", r"\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})", doubt::is_real),
    ("GitLab token", r"\bgl(?:pat|rt|dt|ptt)-[\w-]{20,}(?:\.\w+)*", doubt::is_real),
    ("Slack token", r"\b(?:xox[abeprs]|xapp)-[\w-]{10,}", doubt::is_real),
    ("AWS key id", r"\bA[KS]IA[A-Z0-9]{16}\b", |_| true),
    (
        "Google key",
        r"\b(?:AIza[\w-]{35,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}[\w-])",
        doubt::is_real,
    ),
    ("Stripe key", r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}", doubt::is_real),
    ("SendGrid key", r"\bSG\.[\w-]{16,}\.[\w-]{16,}", doubt::is_real),
    (
        "package token",
        r"\b(?:npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|dckr_pat_[\w-]{20,})",
        doubt::is_real,
    ),
    (
        "provider token",
        r"\b(?:(?:hf|gsk|r8|do[opr]_v1|shp(?:at|ca|ss)|lin_api|sbp|ntn|glsa)_|xai-|pplx-|dapi|hvs\.)[A-Za-z0-9][\w-]{29,}",
        doubt::is_random,
    ),
    ("Telegram token", r"\d{8,10}:AA[\w-]{33}", doubt::is_real),
    (
        "webhook",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{24,})",
        doubt::is_real,
    ),
    ("JWT", r"\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}", |_| true),
    ("URL password", r#"://[^\s:/"'`]*:([^\s/"'`]+)@"#, doubt::is_real),
    ("bearer token", r"(?i)\bbearer[ \t]+([\w.~+/-]{15,}[\w+/-]=*)", doubt::is_key),
    (
        "password",
        r#"(?i)authorization["']?[ \t]*[:=][ \t]*["']?basic[ \t]+([a-z0-9+/]{8,}=*)"#,
        doubt::is_real,
    ),
    (
        "password",
        r"--(?:password|api-key|client-secret)[ \t]+([^\s\x22'`]+)",
        doubt::is_bare_secret,
    ),
];

/// Here a value in quotes is judged apart from a bare one, which may be code.
const ASSIGNMENTS: &[Shape] = &[
    ("password", assigned_to!(r"pass(?:word|wd|phrase)|_pass|_pwd"), |_| true),
    (
        "secret",
        assigned_to!(
            r"secret(?:[_-]?(?:access)?[_-]?key(?:_base)?)?|api[ _.-]?key|(?:access|auth|refresh)[ _.-]?token|(?:access|account|private|signing|encryption)[_-]?key"
        ),
        |_| true,
    ),
    // Lexers and pagination have tokens too.
    ("token", assigned_to!("token"), |value| value.len() >= 16 && doubt::is_random(value)),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |(_, pattern, _): &Shape| RegexBuilder::new(pattern).unicode(false).build();
    SHAPES.iter().chain(ASSIGNMENTS).map(|shape| compile(shape).expect("it is tested")).collect()
});

pub fn find(text: &str) -> Vec<(&'static str, Range<usize>)> {
    const BARE: usize = 4;
    let mut found = Vec::new();
    for (index, ((kind, _, test), pattern)) in
        SHAPES.iter().chain(ASSIGNMENTS).zip(&*PATTERNS).enumerate()
    {
        for groups in pattern.captures_iter(text.as_bytes()) {
            let last = (0..groups.len()).rev().find_map(|group| Some((group, groups.get(group)?)));
            let Some((group, bytes)) = last.map(|(group, value)| (group, value.range())) else {
                continue;
            };
            let Some(value) = text.get(bytes.clone()) else { continue };
            let plausible = match group {
                _ if index < SHAPES.len() => true,
                BARE => doubt::is_bare_secret(value),
                _ => doubt::is_quoted_secret(value),
            };
            if plausible && test(value) {
                found.push((*kind, bytes));
            }
        }
    }
    found
}
