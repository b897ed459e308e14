//! `filter`: of the paths on standard input, those that this session has not been given as they are.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Write, stdout},
    path::Path,
};

use anyhow::Result;
use octet_cli as cli;
use octet_common::{Home, files};
use octet_session::{Selector, state::kinds};
use serde::{Deserialize, Serialize};

pub struct Flags {
    pub selector: Selector,
    /// The byte that ends each path.
    pub end: u8,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Memory {
    /// The hash of each file, by its real path.
    files: BTreeMap<String, String>,
    /// How much of the session's log is known to hold no compaction since they were passed on.
    offset: u64,
}

pub fn run(home: &Home, Flags { selector, end }: Flags) -> Result<()> {
    let (id, session) = selector.identify()?;
    let record = kinds::FILTERED.of(home, &id).record::<Memory>();
    let mut memory = record.load();
    let (compacted, offset) = match session.map(|session| session.open()).transpose()? {
        Some(log) if memory.files.is_empty() => (false, log.length()),
        Some(log) if log.length() < memory.offset => (true, log.length()),
        Some(log) => log.compacted_since(memory.offset)?,
        None => (false, 0),
    };
    if compacted {
        memory.files.clear();
    }

    let (mut passed, mut out) = (BTreeMap::new(), stdout().lock());
    for item in octet_cli::input::items(end) {
        let item = item?;
        let mut name = item.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&item);
        if end == b'\n' {
            name = name.strip_suffix(b"\r").unwrap_or(name);
        }
        if name.trim_ascii().is_empty() {
            continue;
        }
        // What cannot be read goes on, for the next program to report.
        if let Some((path, hash)) = str::from_utf8(name).ok().map(Path::new).and_then(fingerprint) {
            if memory.files.insert(path.clone(), hash.clone()).as_ref() == Some(&hash) {
                continue;
            }
            passed.insert(path, hash);
        }
        out.write_all(&[name, &[end]].concat())?;
    }
    out.flush()?;

    // Only now, so that a run that was cut short has remembered nothing.
    let saved = record.update(|memory| {
        if compacted {
            memory.files.clear();
        }
        memory.files.append(&mut passed);
        memory.offset = offset;
        Ok(())
    });
    if let Err(error) = saved {
        cli::note(&format!("read-dedup: these paths will pass again: {error:#}"));
    }
    Ok(())
}

fn fingerprint(path: &Path) -> Option<(String, String)> {
    // Opening a pipe or a device could wait for ever.
    let path = files::canonical(path).ok().filter(|path| path.is_file())?;
    let hash = blake3::Hasher::new().update_reader(File::open(&path).ok()?).ok()?.finalize();
    Some((path.to_str()?.to_owned(), hash.to_string()))
}
