//! Rows as no host writes them, for the tests of what only glances at a row.

use fastrand::Rng;
use serde_json::Value;

/// The row as a line. Some have their keys in another order, and some are cut off.
pub fn scramble(row: &Value, random: &mut Rng) -> Vec<u8> {
    let mut row = row.clone();
    if random.u8(..3) == 0 {
        reorder(&mut row, random);
    }
    let mut line = row.to_string().into_bytes();
    if random.u8(..10) == 0 {
        line.truncate(random.usize(..line.len()));
    }
    line
}

fn reorder(value: &mut Value, random: &mut Rng) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| reorder(item, random)),
        Value::Object(object) => {
            object.values_mut().for_each(|inner| reorder(inner, random));
            if random.bool() {
                let mut fields = Vec::from_iter(std::mem::take(object));
                random.shuffle(&mut fields);
                object.extend(fields);
            }
        }
        _ => {}
    }
}
