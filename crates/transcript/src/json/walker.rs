//! A deserializer for rows, most of whose bytes nobody wants.
//!
//! serde_json checks every escape and number that it passes over, which is most of its time on a log.
//! This only looks for where such a value ends. What it does read, it reads as serde_json does.

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor, value::BorrowedStrDeserializer},
};
use serde_json::{Error, Number, Result};

/// As in serde_json. It keeps a row of nothing but brackets from using up the stack.
const MAX_DEPTH: u8 = 128;
/// Most strings end within so many blocks of so many bytes, where a call of `memchr` would cost more.
const SHORT_BLOCKS: usize = 6;
const BLOCK: usize = 16;

/// Any value, as it is written. Only [`parse`] can give one.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Raw<'a>(pub(super) &'a str);

impl<'a> Raw<'a> {
    pub fn get(self) -> &'a str {
        self.0
    }
}

/// `None` unless `json` is one whole value of this type.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    let mut walker = Walker { json, at: 0, depth: 0 };
    let value = T::deserialize(&mut walker).ok()?;
    walker.peek().is_none().then_some(value)
}

struct Walker<'a> {
    json: &'a str,
    at: usize,
    depth: u8,
}

#[cold]
fn malformed() -> Error {
    de::Error::custom("malformed JSON")
}

impl<'a> Walker<'a> {
    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.json.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Moves past the next byte if it is this one.
    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.take(byte) { Ok(()) } else { Err(malformed()) }
    }

    /// From an opening quote, moves past a string that is short and has no escapes, and gives its text.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let start = self.at + 1;
        let end = start + length_if_short_and_plain(&self.json.as_bytes()[start..])?;
        self.at = end + 1;
        self.json.get(start..end)
    }

    /// From an opening quote, moves past any string, and gives it with its quotes.
    #[inline(never)]
    fn quoted_string(&mut self) -> Option<&'a str> {
        let start = self.at;
        self.at += length_of_string(&self.json.as_bytes()[start + 1..])? + 2;
        self.json.get(start..self.at)
    }

    #[inline(always)]
    fn pass_string(&mut self) -> Result<()> {
        self.plain_string().or_else(|| self.quoted_string()).map(drop).ok_or_else(malformed)
    }

    /// A number, `true`, `false` or `null`.
    #[inline]
    fn word(&mut self) -> Result<&'a str> {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let start = self.at;
        self.at += self.json.as_bytes()[start..].iter().take_while(is_part).count();
        if self.at > start { Ok(&self.json[start..self.at]) } else { Err(malformed()) }
    }

    /// Moves past any value, and gives it as it is written.
    fn pass(&mut self) -> Result<&'a str> {
        let (first, start) = (self.peek(), self.at);
        match first {
            Some(b'"') => self.pass_string()?,
            Some(b'{' | b'[') => self.pass_brackets()?,
            _ => _ = self.word()?,
        }
        Ok(&self.json[start..self.at])
    }

    fn pass_brackets(&mut self) -> Result<()> {
        let mut open = 0usize;
        loop {
            match self.json.as_bytes().get(self.at).ok_or_else(malformed)? {
                b'"' => {
                    self.pass_string()?;
                    // Where a row breaks off in a string, the next row's first key seems to end it.
                    match self.peek() {
                        Some(b':' | b',' | b'}' | b']') => continue,
                        _ => return Err(malformed()),
                    }
                }
                b'{' | b'[' => open += 1,
                b'}' | b']' => open -= 1,
                _ => {}
            }
            self.at += 1;
            if open == 0 {
                return Ok(());
            }
        }
    }

    /// From an opening bracket.
    #[inline]
    fn enter(&mut self, closing: u8) -> Result<Items<'_, 'a>> {
        self.at += 1;
        self.depth += 1;
        if self.depth == MAX_DEPTH {
            return Err(malformed());
        }
        Ok(Items { walker: self, closing, is_at_start: true })
    }

    #[inline(always)]
    fn visit_string<V: Visitor<'a>>(&mut self, visitor: V) -> Result<V::Value> {
        if let Some(text) = self.plain_string() {
            return visitor.visit_borrowed_str(text);
        }
        let quoted = self.quoted_string().ok_or_else(malformed)?;
        match quoted.contains('\\') {
            true => visitor.visit_string(serde_json::from_str(quoted)?),
            false => visitor.visit_borrowed_str(&quoted[1..quoted.len() - 1]),
        }
    }
}

/// Finds the first quote or backslash. The compiler makes one comparison of each block's sixteen.
#[inline(always)]
fn length_if_short_and_plain(inside: &[u8]) -> Option<usize> {
    for (index, block) in inside.as_chunks::<BLOCK>().0.iter().take(SHORT_BLOCKS).enumerate() {
        let marks = block.map(|byte| if byte == b'"' || byte == b'\\' { u8::MAX } else { 0 });
        let first = u128::from_le_bytes(marks).trailing_zeros() as usize / 8;
        if let Some(byte) = block.get(first) {
            return (*byte == b'"').then_some(index * BLOCK + first);
        }
    }
    None
}

/// Up to the first quote that is not escaped.
fn length_of_string(inside: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'"', inside).find(|quote| {
        let backslashes = inside[..*quote].iter().rev().take_while(|byte| **byte == b'\\');
        backslashes.count() % 2 == 0
    })
}

impl<'a> Deserializer<'a> for &mut Walker<'a> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'"') => self.visit_string(visitor),
            Some(b'{') => visitor.visit_map(self.enter(b'}')?),
            Some(b'[') => visitor.visit_seq(self.enter(b']')?),
            _ => match self.word()? {
                "null" => visitor.visit_unit(),
                "true" => visitor.visit_bool(true),
                "false" => visitor.visit_bool(false),
                number => number.parse::<Number>()?.deserialize_any(visitor),
            },
        }
    }

    #[inline]
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.peek();
        let (start, mut number) = (self.at, 0u64);
        while let Some(digit @ b'0'..=b'9') = self.json.as_bytes().get(self.at) {
            let longer =
                number.checked_mul(10).and_then(|it| it.checked_add(u64::from(digit - b'0')));
            number = longer.ok_or_else(malformed)?;
            self.at += 1;
        }
        if self.at > start { visitor.visit_u64(number) } else { Err(malformed()) }
    }

    /// Only as an object, which spares each struct the code that reads it from a list.
    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.peek() {
            Some(b'{') => visitor.visit_map(self.enter(b'}')?),
            _ => Err(malformed()),
        }
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'"') => self.visit_string(visitor),
            _ => Err(malformed()),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'n') if self.word()? == "null" => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.pass()?;
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match name {
            "Raw" => visitor.visit_newtype_struct(BorrowedStrDeserializer::new(self.pass()?)),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map enum
    }
}

/// What is between two brackets: an object's fields, or a list's elements.
struct Items<'w, 'a> {
    walker: &'w mut Walker<'a>,
    closing: u8,
    is_at_start: bool,
}

impl<'a> SeqAccess<'a> for Items<'_, 'a> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.walker.take(self.closing) {
            self.walker.depth -= 1;
            return Ok(None);
        }
        if !std::mem::take(&mut self.is_at_start) {
            self.walker.expect(b',')?;
        }
        seed.deserialize(&mut *self.walker).map(Some)
    }
}

impl<'a> MapAccess<'a> for Items<'_, 'a> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.next_element_seed(seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        self.walker.expect(b':')?;
        seed.deserialize(&mut *self.walker)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde::Deserialize;
    use serde_json::{Value, json, value::RawValue};

    use super::{Raw, parse};

    /// It reads two keys, leaves one as it is written, and passes over the rest.
    #[derive(Deserialize)]
    struct Probe<L> {
        read: Option<Value>,
        count: Option<u64>,
        lazy: Option<L>,
        inner: Option<Box<Probe<L>>>,
    }

    impl<L> Probe<L> {
        fn seen(self, written: fn(L) -> String) -> Value {
            json!([
                self.read,
                self.count,
                self.lazy.map(written),
                self.inner.map(|it| it.seen(written))
            ])
        }
    }

    fn some_text(random: &mut Rng) -> String {
        let pieces = ["\"", "\\", "\n", "é", "🦀", "}", "]", "{\"read\":", "\u{1}", "plain words "];
        String::from_iter((0..random.usize(..24)).filter_map(|_| random.choice(pieces)))
    }

    fn some_value(random: &mut Rng, depth: u8) -> Value {
        let count = random.usize(..4);
        match random.u8(..if depth == 0 { 5 } else { 7 }) {
            0 => random.choice([json!(null), json!(true), json!(false)]).unwrap(),
            1 => json!(random.u64(..) >> random.u8(..64)),
            2 => random.choice([json!(-7), json!(0.5), json!(1e300), json!(-2.5e-9)]).unwrap(),
            3 | 4 => json!(some_text(random)),
            5 => Value::from_iter((0..count).map(|_| some_value(random, depth - 1))),
            _ => Value::from_iter(
                (0..count).map(|_| (some_text(random), some_value(random, depth - 1))),
            ),
        }
    }

    fn some_probe(random: &mut Rng) -> Value {
        let keys = ["read".into(), "lazy".into(), "other".into(), some_text(random)];
        let mut probe = Value::from_iter(keys.map(|key| (key, some_value(random, 3))));
        probe["count"] = match random.u8(..30) {
            0 => some_value(random, 0),
            _ => json!(random.u64(..) >> random.u8(..64)),
        };
        if random.bool() {
            probe["inner"] = some_probe(random);
        }
        probe
    }

    #[test]
    fn it_reads_what_serde_json_does_over_reordered_keys_escapes_nesting_and_cut_lines() {
        let mut refused = 0;
        for seed in 1500..3000 {
            let random = &mut Rng::with_seed(seed);
            let probe = some_probe(random);
            let line = String::from_utf8_lossy(&octet_tests::scramble(&probe, random)).into_owned();
            let line = match seed % 8 {
                0 => format!("{probe:#}\r\n"),
                1 => line.replace('é', r"\u00e9").replace("\"read", r#""\u0072ead"#),
                // A host that was killed in mid-row goes on with the next one.
                2 => format!("{line}{probe}"),
                _ => line,
            };
            let plain = serde_json::from_str::<Probe<&RawValue>>(&line).ok();
            let plain = plain.map(|probe| probe.seen(|raw| raw.get().into()));
            let walked = parse::<Probe<Raw>>(&line).map(|probe| probe.seen(|raw| raw.get().into()));
            assert_eq!(walked, plain, "seed {seed}: {line}");
            refused += usize::from(plain.is_none());
        }
        assert!((200..600).contains(&refused), "{refused}");
    }

    #[test]
    fn endless_nesting_is_passed_over_or_refused() {
        let nested = "[".repeat(100_000) + &"]".repeat(100_000);
        assert!(parse::<Probe<Raw>>(&format!(r#"{{"other":{nested}}}"#)).is_some());
        assert!(parse::<Probe<Raw>>(&format!(r#"{{"read":{nested}}}"#)).is_none());
    }
}
