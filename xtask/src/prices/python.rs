//! genai-prices ships its list as Python source, which is read here as data and never run.
//!
//! A call with keywords becomes an object, so the result is the JSON that the project also publishes.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 40;

/// The list that a module assigns to this name.
pub fn list(name: &str, source: &str) -> Result<Value> {
    let assignment = source.split_once(&format!("\n{name}")).and_then(|(_, it)| it.split_once('='));
    let (_, rest) =
        assignment.with_context(|| format!("it is not JSON, and has no list of {name}"))?;
    Reader { rest, depth: 0 }.value()
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
}

/// What stands between two brackets.
#[derive(Default)]
struct Items {
    plain: Vec<Value>,
    named: Map<String, Value>,
}

impl Reader<'_> {
    fn value(&mut self) -> Result<Value> {
        if self.takes('[') {
            return Ok(self.items(']')?.plain.into());
        }
        if self.takes('{') {
            return Ok(self.items('}')?.named.into());
        }
        if let Some(quote) = ['\'', '"'].into_iter().find(|quote| self.takes(*quote)) {
            return self.string(quote).map(Value::from);
        }
        let is_of_a_word = |it: char| it.is_ascii_alphanumeric() || "_.-".contains(it);
        let end = self.rest.find(|it| !is_of_a_word(it)).unwrap_or(self.rest.len());
        ensure!(
            end > 0,
            "a value is missing before {:?}",
            self.rest.lines().next().unwrap_or_default()
        );
        let word;
        (word, self.rest) = self.rest.split_at(end);
        if self.takes('(') {
            return call(word, self.items(')')?);
        }
        Ok(match word {
            "None" => Value::Null,
            _ => serde_json::from_str(word).unwrap_or(word.into()),
        })
    }

    fn items(&mut self, closing: char) -> Result<Items> {
        self.depth += 1;
        ensure!(self.depth < MAX_DEPTH, "its values are nested too deeply");
        let mut items = Items::default();
        while !self.takes(closing) {
            match self.value()? {
                Value::String(name) if self.takes('=') || self.takes(':') => {
                    items.named.insert(name, self.value()?);
                }
                value => items.plain.push(value),
            }
            self.takes(',');
        }
        self.depth -= 1;
        Ok(items)
    }

    /// Escapes stay as they are, since no id has one.
    fn string(&mut self, quote: char) -> Result<String> {
        let mut letters = self.rest.char_indices();
        while let Some((end, letter)) = letters.next() {
            if letter == quote {
                let text = self.rest[..end].to_owned();
                self.rest = &self.rest[end + 1..];
                return Ok(text);
            } else if letter == '\\' {
                letters.next();
            }
        }
        bail!("a string does not end")
    }

    fn takes(&mut self, sign: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }
}

fn call(function: &str, Items { plain, named }: Items) -> Result<Value> {
    Ok(match (function, &plain[..]) {
        ("Decimal", [Value::String(digits)]) => digits.parse::<f64>()?.into(),
        ("datetime.date", [year, month, day]) => {
            format!("{year}-{:0>2}-{:0>2}", month.to_string(), day.to_string()).into()
        }
        _ => named.into(),
    })
}
