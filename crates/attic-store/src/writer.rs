//! Every change to an attic: under its lock, items before the index, and each file in one step.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use octet_cli as cli;
use octet_common::{Home, Timestamp, files, text::printable_lines};

use crate::{
    attic::{Attic, DECISIONS, INDEX, MAX_BYTES, read_exactly, read_whole},
    digest::{self, Marks},
    format::{
        self,
        index::{Entry, Index},
        item::Item,
    },
    lock::Lock,
};

/// Text with a credential in it. It names the kind and the place, and never the value.
#[derive(Debug)]
pub struct Refused(String);

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}. Nothing was written. Take it out, or if it is no secret, put --force before the command.",
            self.0
        )
    }
}

impl std::error::Error for Refused {}

/// Each part is the name of a field and its text.
pub fn refuse_secrets<'a>(parts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let mut findings = Vec::new();
    for (name, text) in parts {
        let mut found = octet_secrets::scan(text);
        if found.is_empty() && has_control_characters(text) {
            found = octet_secrets::scan(&printable_lines(text));
        }
        findings.extend(found.iter().map(|finding| format!("{finding} of the {name}")));
    }
    findings.truncate(5);
    if findings.is_empty() { Ok(()) } else { Err(Refused(findings.join(", ")).into()) }
}

/// The text with its credentials masked, also those that appear once it is made printable.
pub fn masked(text: &str) -> String {
    let (text, _) = octet_secrets::mask(text);
    if !has_control_characters(&text) {
        return text;
    }
    let (printable, findings) = octet_secrets::mask(&printable_lines(&text));
    if findings.is_empty() { text } else { printable }
}

/// A colour code in the middle of a token hides it from the scan, and is dropped in print.
fn has_control_characters(text: &str) -> bool {
    text.chars().any(|c| match c {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => c.is_control(),
    })
}

pub fn today() -> String {
    Timestamp::now().utc().date().to_string()
}

pub struct Writer<'a> {
    home: &'a Home,
    attic: &'a Attic,
    pub index: Index,
    /// If they were known, they are kept up to date, which spares the next session reading every item.
    pub marks: Option<Marks>,
    _lock: Lock,
}

impl<'a> Writer<'a> {
    /// Creates the attic if there is none.
    pub fn open(home: &'a Home, attic: &'a Attic) -> Result<Writer<'a>> {
        fs_err::create_dir_all(attic.shelf(false))?;
        let lock = Lock::take(attic.root.join(format!("{INDEX}.lock")))?;
        Ok(Writer {
            home,
            attic,
            index: attic.index()?,
            marks: digest::marks(home, attic),
            _lock: lock,
        })
    }

    /// Writes an item, and gives it its line unless it is archived.
    pub fn save(&mut self, item: &mut Item, hook: Option<&str>) -> Result<()> {
        let hook = hook.map_or_else(|| item.hook(self.index.get(&item.slug)), format::hook);
        item.set("hook", &hook);
        self.write(item)?;
        match item.archived {
            true => self.index.remove(&item.slug),
            false => self.index.put(Entry { slug: &item.slug, kind: item.kind(), hook: &hook }),
        }
        Ok(())
    }

    /// Only the item's file.
    pub fn write(&mut self, item: &Item) -> Result<()> {
        let text = item.to_text();
        ensure!(text.len() as u64 <= MAX_BYTES, "an item may have at most 32 MB; use a new slug");
        put(&self.attic.path(&item.slug, item.archived), &text)?;
        self.marks.iter_mut().for_each(|marks| marks.take(item));
        Ok(())
    }

    /// Moves an item into the archive or out of it. A file that is there already gets another name.
    pub fn shift(&mut self, item: &mut Item, archived: bool) -> Result<()> {
        if item.archived != archived {
            // Its hook goes into the file first, since its line is about to go.
            self.save(item, None)?;
            let target = self.attic.path(&item.slug, archived);
            fs_err::create_dir_all(self.attic.shelf(archived))?;
            if target.symlink_metadata().is_ok() {
                let numbered =
                    |number| self.attic.path(&format!("{}-{number}", item.slug), archived);
                fs_err::rename(&target, first_free(numbered))?;
            }
            fs_err::rename(self.attic.path(&item.slug, item.archived), target)?;
            item.archived = archived;
        }
        self.save(item, None)
    }

    /// Adds a line to `DECISIONS.md`, and returns it. The bytes before it stay as they are.
    pub fn decide(&self, title: &str, why: &str) -> Result<String> {
        let _lock = Lock::take(self.attic.root.join(format!("{DECISIONS}.lock")))?;
        let mut bytes = read_decisions(self.attic)?;
        let line_end = if bytes.ends_with(b"\r\n") { "\r\n" } else { "\n" };
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        let why = format::one_line(why);
        let why = why.trim_start_matches("because ");
        let line = format!("- {} · {title} · because {why}", today());
        bytes.extend([&line, line_end].concat().bytes());
        files::replace_shared(&self.attic.root.join(DECISIONS), &bytes)?;
        Ok(line)
    }

    /// Removes what a writer that was killed had begun.
    pub fn sweep(&self) {
        let folders = [self.attic.root.clone(), self.attic.shelf(false), self.attic.shelf(true)];
        for entry in folders.iter().flat_map(std::fs::read_dir).flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(files::DRAFT) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }

    pub fn close(self) -> Result<()> {
        self.write_index()?;
        self.create_decisions()?;
        digest::remember(self.home, self.attic, &self.index, self.marks.clone());
        Ok(())
    }

    /// An index that could not be read exactly is kept beside the new one.
    fn write_index(&self) -> Result<()> {
        let path = self.attic.root.join(INDEX);
        let old = read_whole(&path)?.unwrap_or_default();
        if str::from_utf8(&old).is_ok() && !old.contains(&0) {
            return put(&path, &self.index.to_text());
        }
        let copy = first_free(|number| self.attic.root.join(format!("{INDEX}.old-{}", number - 1)));
        files::replace_shared(&copy, &old)?;
        cli::note(&format!("{INDEX} was not UTF-8 text. It is kept as {}.", copy.display()));
        files::replace_shared(&path, self.index.to_text().as_bytes())
    }

    fn create_decisions(&self) -> Result<()> {
        let path = self.attic.root.join(DECISIONS);
        if path.symlink_metadata().is_ok() {
            return Ok(());
        }
        let _lock = Lock::take(self.attic.root.join(format!("{DECISIONS}.lock")))?;
        files::replace_shared(&path, &read_decisions(self.attic)?)
    }
}

/// Fails if a line could not be added to it.
pub fn read_decisions(attic: &Attic) -> Result<Vec<u8>> {
    let path = attic.root.join(DECISIONS);
    let bytes = read_whole(&path)?.filter(|bytes| !bytes.is_empty());
    let bytes = bytes.unwrap_or_else(|| b"# Decisions\n\n".into());
    ensure!(!bytes.contains(&0), "{} is not UTF-8; save it as that", path.display());
    Ok(bytes)
}

/// A file that has the same text but for its line ends is left as it is.
fn put(path: &Path, text: &str) -> Result<()> {
    match read_exactly(path)? {
        Some(old) if format::plain(&old) == text => Ok(()),
        _ => files::replace_shared(path, text.as_bytes()),
    }
}

/// Counts from 2.
fn first_free(numbered: impl Fn(u32) -> PathBuf) -> PathBuf {
    let is_free = |path: &PathBuf| path.symlink_metadata().is_err();
    (2..).map(numbered).find(is_free).expect("numbers do not run out")
}
