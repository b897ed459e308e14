//! Telling a credential from what stands in its place in code and documentation.

const MIN_LENGTH: usize = 8;

/// Not a placeholder, a variable or our own mask.
pub fn is_real(value: &str) -> bool {
    let starts = ["<", "$", "{", "%", "#{", "*", "...", "…", "[masked", "[redacted", "xxx"];
    let words = ["placeholder", "redacted", "your_", "your-", "example", "changeme"];
    let lower = value.to_ascii_lowercase();
    let is_filler = lower.len() > 12 && lower.bytes().rev().take(12).all(|byte| byte == b'x');
    !is_filler && !starts.iter().chain(&words).any(|start| lower.starts_with(start))
}

/// Has a digit or a capital among its letters, as `sk-spinner-double-bounce` has not.
pub fn is_key(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_constant = !has(u8::is_ascii_lowercase) && value.contains('_');
    let is_word_list = value.split(['-', '_', '.', '/']).all(|word| word.len() < 16);
    is_real(value) && !is_constant && (has(u8::is_ascii_digit) || !is_word_list)
}

/// Has a stretch that nobody would choose as a name: letters and digits in turn, or very long.
pub fn is_random(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|stretch| {
        let pairs = stretch.as_bytes().windows(2);
        let switches = pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        let switches = switches.count();
        (stretch.len() >= MIN_LENGTH && switches >= 3)
            || stretch.len() >= 28
            || (stretch.len() >= 16 && switches > 0)
    })
}

/// A label such as `"Confirm password"` or a name such as `"API_KEY"` repeats the word before it.
pub fn is_quoted_secret(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let repeats = ["password", "secret", "key", "token"]
        .iter()
        .any(|word| lower.split(|c: char| !c.is_ascii_alphabetic()).any(|part| part == *word));
    let is_label = repeats
        && !value.contains(|c: char| c.is_ascii_digit())
        && (value.contains(' ')
            || !value.contains(|c: char| c.is_ascii_lowercase())
            || value.len() == MIN_LENGTH);
    value.len() >= MIN_LENGTH && is_real(value) && !is_label && !is_path(value)
}

pub fn is_bare_secret(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_long_run = value.len() >= 28 && !value.contains(['_', '.', '(', ':']);
    value.len() >= MIN_LENGTH
        && (has_digit || is_long_run)
        && is_real(value)
        && !is_code(value)
        && !is_path(value)
}

/// `name(`, `name[`, `name<`, `name::` or `name.name`, unless a name is random, as in a dotted key.
fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '(', '[', '=', '!']);
    let end = value.find(|c: char| !c.is_ascii_alphanumeric() && !"_.?".contains(c));
    let (names, rest) = value.split_at(end.unwrap_or(value.len()));
    let is_name = |name: &str| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let is_call = ["(", "[", "<", "::", "->", "!("].iter().any(|start| rest.starts_with(start));
    let is_field = names.trim_end_matches('.').contains('.') && !is_random(names);
    names.trim_end_matches('.').split('.').all(is_name) && (is_call || is_field)
}

fn is_path(value: &str) -> bool {
    ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) && !is_random(value)
}
