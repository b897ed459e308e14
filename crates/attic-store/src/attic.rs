//! The `.attic` folder, for reading. Only ordinary files in it are opened, and never a link.

use std::{
    fs::Metadata,
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use octet_cli as cli;

use crate::format::{
    self,
    index::{HEADING, Index},
    item::Item,
};

pub const INDEX: &str = "INDEX.md";
pub const DECISIONS: &str = "DECISIONS.md";
pub const MAX_BYTES: u64 = 32 << 20;
/// Enough of an item for its front matter.
pub const HEAD_BYTES: u64 = 16 << 10;
/// Fewer are not worth a thread.
const ITEMS_PER_THREAD: usize = 200;

pub struct Attic {
    pub project: PathBuf,
    pub root: PathBuf,
    pub exists: bool,
}

/// What was found in the items, in the order of their slugs.
pub struct Scan<T> {
    pub found: Vec<T>,
    /// The slug and the reason, for each file that could not be read.
    pub unreadable: Vec<(String, anyhow::Error)>,
}

impl<T> Scan<T> {
    /// Tells the user of the others.
    pub fn readable(self) -> Vec<T> {
        self.unreadable.iter().for_each(|(_, error)| skipped(error));
        self.found
    }
}

/// One bad file does not stop a command over the others.
pub fn skipped(error: &anyhow::Error) {
    cli::note(&format!("Skipped: {error:#}"));
}

impl Attic {
    /// The nearest at or above `folder`, within its repository and below the user's home. If there is
    /// none, the one to create: at the top of the repository, else in the folder itself.
    pub fn find(folder: &Path) -> Attic {
        let at = |project: &Path, exists| Attic {
            project: project.into(),
            root: project.join(".attic"),
            exists,
        };
        let user = std::env::home_dir();
        for above in
            folder.ancestors().take_while(|it| *it == folder || Some(*it) != user.as_deref())
        {
            let exists = above.join(".attic").symlink_metadata().is_ok();
            if exists || above.join(".git").exists() {
                return at(above, exists);
            }
        }
        at(folder, false)
    }

    /// Fails if the folder belongs to something else, or leads outside itself.
    pub fn check(&self) -> Result<()> {
        for folder in [self.root.clone(), self.shelf(false), self.shelf(true)] {
            ensure_no_link(&folder)?;
        }
        ensure!(
            self.looks_like_an_attic() || self.holds_an_item(),
            "{} belongs to something else, and is left alone",
            self.root.display()
        );
        Ok(())
    }

    fn looks_like_an_attic(&self) -> bool {
        let index = read(&self.root.join(INDEX), 1 << 16).ok().flatten().unwrap_or_default();
        let index = format::plain(&String::from_utf8_lossy(&index));
        if !index.trim().is_empty() {
            return index.to_lowercase().contains(&HEADING.to_lowercase())
                || Index::parse(&index).entries().next().is_some();
        }
        let is_known = |name: &str| {
            name == "archive" || [".", INDEX, DECISIONS].iter().any(|start| name.starts_with(start))
        };
        let mut entries = std::fs::read_dir(&self.root).into_iter().flatten().flatten();
        self.shelf(false).is_dir()
            || entries.all(|entry| entry.file_name().to_str().is_some_and(is_known))
    }

    /// The items show whose folder it is when the index has been damaged.
    fn holds_an_item(&self) -> bool {
        let is_item = |item: Item| item.word("kind").is_some() && item.word("date").is_some();
        self.scan(true, HEAD_BYTES, is_item).found.contains(&true)
    }

    pub fn shelf(&self, archived: bool) -> PathBuf {
        self.root.join(if archived { "archive" } else { "items" })
    }

    pub fn path(&self, slug: &str, archived: bool) -> PathBuf {
        self.shelf(archived).join(format!("{slug}.md"))
    }

    /// `INDEX.md` or `DECISIONS.md`, with plain line ends. Empty if there is none.
    pub fn text(&self, name: &str) -> Result<String> {
        let bytes = read_whole(&self.root.join(name))?.unwrap_or_default();
        Ok(format::plain(&String::from_utf8_lossy(&bytes)))
    }

    pub fn index(&self) -> Result<Index> {
        Ok(Index::parse(&self.text(INDEX)?))
    }

    /// For a command that can do without the index.
    pub fn index_or_empty(&self) -> Index {
        self.index().inspect_err(skipped).unwrap_or_else(|_| Index::parse(""))
    }

    /// By its file's exact name.
    pub fn load(&self, slug: &str, archived: bool) -> Result<Option<Item>> {
        let bytes = read_whole(&self.path(slug, archived))?;
        Ok(bytes.map(|bytes| Item::from_bytes(slug, archived, &bytes)))
    }

    /// By a handle, a file's name, or anything that has that slug.
    pub fn get(&self, name: &str) -> Result<Option<Item>> {
        let name = name.trim().trim_matches(['`', '[', ']']).trim_start_matches("attic:");
        let as_given = Some(name.to_owned())
            .filter(|it| it.len() < 200 && !it.contains(['/', '\\', ':', '\0']));
        for slug in [format::slug(name)].into_iter().chain(as_given) {
            for archived in [false, true] {
                if let Some(item) = self.load(&slug, archived)? {
                    return Ok(Some(item));
                }
            }
        }
        Ok(None)
    }

    pub fn require(&self, name: &str) -> Result<Item> {
        self.get(name)?.with_context(|| format!("there is no item {name:?}"))
    }

    /// Looks at the first `bytes` of every item, on all cores.
    pub fn scan<T: Send>(
        &self,
        with_archive: bool,
        bytes: u64,
        look: impl Fn(Item) -> T + Sync,
    ) -> Scan<T> {
        let mut names = self.names(false);
        if with_archive {
            names.extend(self.names(true));
        }
        names.sort();
        let look_at = |(slug, archived): &(String, bool)| -> Result<Option<T>> {
            let start = read(&self.path(slug, *archived), bytes)?;
            Ok(start.map(|start| look(Item::from_bytes(slug, *archived, &start))))
        };
        let cores = octet_common::process::cores();
        let parts = names.chunks(names.len().div_ceil(cores).max(ITEMS_PER_THREAD));
        let results: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = parts
                .map(|part| scope.spawn(|| Vec::from_iter(part.iter().map(look_at))))
                .collect();
            threads
                .into_iter()
                .flat_map(|it| it.join().expect("a panic ends the program"))
                .collect()
        });

        let mut scan = Scan { found: Vec::new(), unreadable: Vec::new() };
        for ((slug, _), result) in names.into_iter().zip(results) {
            match result {
                Ok(found) => scan.found.extend(found),
                Err(error) => scan.unreadable.push((slug, error)),
            }
        }
        scan
    }

    /// The items outside the archive, without their bodies.
    pub fn heads(&self) -> Scan<Item> {
        self.scan(false, HEAD_BYTES, |mut item| {
            item.body = String::new();
            item
        })
    }

    /// Hidden files are an editor's or the system's, such as the `._name.md` of macOS.
    fn names(&self, archived: bool) -> Vec<(String, bool)> {
        let entries = std::fs::read_dir(self.shelf(archived)).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".md")?.to_owned()))
            .filter(|slug| !slug.starts_with('.'))
            .map(|slug| (slug, archived))
            .collect()
    }
}

/// A file with one name. A hard link may be another name of any file of the user's.
pub fn is_ordinary(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(metadata) > 1 {
        return false;
    }
    metadata.is_file()
}

pub fn ensure_no_link(path: &Path) -> Result<()> {
    ensure!(!path.is_symlink(), "{} is a link, which is never followed", path.display());
    Ok(())
}

/// `None` if there is no such file.
pub fn read_whole(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = read(path, MAX_BYTES + 1)?;
    let length = bytes.as_ref().map_or(0, Vec::len) as u64;
    ensure!(length <= MAX_BYTES, "{} is over 32 MB", path.display());
    Ok(bytes)
}

/// For a file that may be written back, and so has to be read exactly.
pub fn read_exactly(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_whole(path)? else { return Ok(None) };
    let text = String::from_utf8(bytes).ok();
    text.map(Some).with_context(|| format!("{} is not UTF-8; save it as that", path.display()))
}

fn read(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let Some(metadata) = if_there(fs_err::symlink_metadata(path))? else { return Ok(None) };
    let name = path.display();
    ensure!(!metadata.is_symlink(), "{name} is a link, which is never followed");
    ensure!(metadata.is_file(), "{name} is not an ordinary file");
    ensure!(is_ordinary(&metadata), "{name} is a hard link, which is never read; copy it instead");

    let Some(file) = if_there(fs_err::File::open(path))? else { return Ok(None) };
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn if_there<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
