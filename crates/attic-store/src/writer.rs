//! Every change to an attic: under its lock, items before the index, and each file in one step.

use std::{fmt, path::Path};

use anyhow::{Result, ensure};
use octet_common::{Home, Timestamp, files};

use crate::{
    attic::{Attic, DECISIONS, INDEX, MAX_BYTES},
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
            "{}. Nothing was written. Take it out, or if it is no secret, add --force.",
            self.0
        )
    }
}

impl std::error::Error for Refused {}

pub fn refuse_secrets<'a>(parts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let findings = parts.into_iter().flat_map(|(name, text)| {
        octet_secrets::scan(text).into_iter().map(move |it| format!("{it} of the {name}"))
    });
    let findings: Vec<_> = findings.take(5).collect();
    if findings.is_empty() { Ok(()) } else { Err(Refused(findings.join(", ")).into()) }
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
        self.marks.iter_mut().for_each(|marks| marks.take(item));
        self.put(&self.attic.path(&item.slug, item.archived), &text)
    }

    /// Moves an item into the archive or out of it. A file that is there already gets another name.
    pub fn shift(&mut self, item: &mut Item, archived: bool) -> Result<()> {
        if item.archived != archived {
            let target = self.attic.path(&item.slug, archived);
            fs_err::create_dir_all(self.attic.shelf(archived))?;
            if target.symlink_metadata().is_ok() {
                let mut others = (2..)
                    .map(|number| self.attic.path(&format!("{}-{number}", item.slug), archived));
                fs_err::rename(
                    &target,
                    others
                        .find(|it| it.symlink_metadata().is_err())
                        .expect("numbers do not run out"),
                )?;
            }
            // Its hook goes into the file first, since its line is about to go.
            self.save(item, None)?;
            fs_err::rename(self.attic.path(&item.slug, item.archived), target)?;
            item.archived = archived;
        }
        self.save(item, None)
    }

    pub fn decide(&self, line: Option<&str>) -> Result<()> {
        let (path, _lock) = (
            self.attic.root.join(DECISIONS),
            Lock::take(self.attic.root.join(format!("{DECISIONS}.lock")))?,
        );
        let mut text = format::plain(&self.attic.text(&path)?.unwrap_or("# Decisions\n\n".into()));
        text.extend((!text.ends_with('\n')).then_some('\n'));
        text.extend(line.map(|line| format!("- {} · {line}\n", today())));
        self.put(&path, &text)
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
        self.put(&self.attic.root.join(INDEX), &self.index.to_text())?;
        if !self.attic.root.join(DECISIONS).exists() {
            self.decide(None)?;
        }
        digest::remember(self.home, self.attic, &self.index, self.marks.clone());
        Ok(())
    }

    /// A file that has the same text but for its line ends is left as it is.
    fn put(&self, path: &Path, text: &str) -> Result<()> {
        match self.attic.text(path)? {
            Some(old) if format::plain(&old) == text => Ok(()),
            _ => files::replace_shared(path, text.as_bytes()),
        }
    }
}
