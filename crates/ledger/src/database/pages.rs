//! The records in the pages of an SQLite file, found without its header, schema or trees.
//!
//! SQLite gives up at the first damaged page on the way to a row, however sound the row is.
//! The format is at <https://www.sqlite.org/fileformat.html>.

use rusqlite::types::ValueRef;

/// Every release has written pages of this size.
pub const PAGE: usize = 4096;
const TABLE_LEAF: u8 = 13;
const LEAF_HEADER: usize = 8;
/// The most and the least of a long record that stays in its leaf. The rest is in a chain of pages.
const MAX_LOCAL: usize = PAGE - 35;
const MIN_LOCAL: usize = (PAGE - 12) * 32 / 255 - 23;
const CHAINED: usize = PAGE - 4;

/// A record may be damaged, or be none at all. The columns that are cut off are null.
pub fn each_record(file: &[u8], mut take: impl FnMut(&[ValueRef])) {
    for page in file.chunks(PAGE).filter(|page| page.len() > LEAF_HEADER) {
        // A leaf's own type or count of cells may be what is damaged, so neither is relied on alone.
        let count = if page[0] == TABLE_LEAF { number(&page[3..5]) } else { 0 };
        let pointers = page[LEAF_HEADER..].chunks_exact(2).map(number).enumerate();
        let cells = pointers.take_while(|(position, start)| {
            *position < count || (LEAF_HEADER..PAGE).contains(start)
        });
        let payloads = cells.filter_map(|(_, start)| payload(file, page.get(start..)?));
        for payload in payloads {
            columns(&payload).inspect(|record| take(record));
        }
    }
}

fn payload(file: &[u8], mut cell: &[u8]) -> Option<Vec<u8>> {
    let length = varint(&mut cell)?;
    let _rowid = varint(&mut cell)?;
    if length <= MAX_LOCAL {
        return cell.get(..length).map(<[u8]>::to_vec);
    }
    let local = Some(MIN_LOCAL + (length - MIN_LOCAL) % CHAINED).filter(|it| *it <= MAX_LOCAL);
    let (start, rest) = cell.split_at_checked(local.unwrap_or(MIN_LOCAL))?;
    let (mut payload, mut next) = (start.to_vec(), number(rest.get(..4)?));
    // A damaged chain may be a loop.
    while payload.len() < length.min(file.len()) {
        let page = next.checked_sub(1).and_then(|position| file.chunks(PAGE).nth(position));
        let Some((link, bytes)) = page.filter(|it| it.len() > 4).map(|it| it.split_at(4)) else {
            break;
        };
        payload.extend(bytes);
        next = number(link);
    }
    payload.truncate(length);
    Some(payload)
}

fn columns(payload: &[u8]) -> Option<Vec<ValueRef<'_>>> {
    let (mut types, mut body) = payload.split_at_checked(varint(&mut &*payload)?)?;
    varint(&mut types)?;
    let mut record = Vec::new();
    while let Some(serial_type) = varint(&mut types) {
        let length = match serial_type {
            0..=4 => serial_type,
            5 => 6,
            6 | 7 => 8,
            8..=11 => 0,
            _ => (serial_type - 12) / 2,
        };
        let bytes = body.split_off(..length);
        record.push(bytes.map_or(ValueRef::Null, |bytes| value(serial_type, bytes)));
    }
    Some(record)
}

fn value(serial_type: usize, bytes: &[u8]) -> ValueRef<'_> {
    match serial_type {
        1..=6 => {
            let first = i64::from(bytes[0] as i8);
            ValueRef::Integer(bytes[1..].iter().fold(first, |all, it| all << 8 | i64::from(*it)))
        }
        8 => ValueRef::Integer(0),
        9 => ValueRef::Integer(1),
        12.. if serial_type.is_multiple_of(2) => ValueRef::Blob(bytes),
        13.. => ValueRef::Text(bytes),
        _ => ValueRef::Null,
    }
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |all, byte| all << 8 | usize::from(*byte))
}

/// No length or id in a ledger takes more than five bytes.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let last = bytes.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    let digits = bytes.split_off(..=last)?;
    Some(digits.iter().fold(0, |all, byte| all << 7 | usize::from(byte & 0x7f)))
}
