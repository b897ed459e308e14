//! The `.attic` folder, for reading. A link in it is never followed.

use std::{
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use crate::format::{
    self,
    index::{HEADING, Index},
    item::Item,
};

pub const INDEX: &str = "INDEX.md";
pub const DECISIONS: &str = "DECISIONS.md";
pub const MAX_BYTES: u64 = 32 << 20;

pub struct Attic {
    pub project: PathBuf,
    pub root: PathBuf,
    pub exists: bool,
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
        for name in ["", INDEX, DECISIONS, "items", "archive"] {
            let path = if name.is_empty() { self.root.clone() } else { self.root.join(name) };
            ensure!(!path.is_symlink(), "{} is a link, which is never followed", path.display());
        }
        let is_ours =
            match read(&self.root.join(INDEX), 1 << 16)?.filter(|text| !text.trim().is_empty()) {
                Some(text) => {
                    text.to_lowercase().contains(&HEADING.to_lowercase())
                        || Index::parse(&text).entries().next().is_some()
                }
                None => {
                    let is_known = |name: &str| {
                        name.starts_with('.')
                            || name.starts_with(INDEX)
                            || name.starts_with(DECISIONS)
                            || name == "archive"
                    };
                    let mut names = std::fs::read_dir(&self.root).into_iter().flatten().flatten();
                    names.all(|entry| entry.file_name().to_str().is_some_and(is_known))
                        || self.shelf(false).is_dir()
                }
            };
        ensure!(is_ours, "{} belongs to something else, and is left alone", self.root.display());
        Ok(())
    }

    pub fn shelf(&self, archived: bool) -> PathBuf {
        self.root.join(if archived { "archive" } else { "items" })
    }

    pub fn path(&self, slug: &str, archived: bool) -> PathBuf {
        self.shelf(archived).join(format!("{slug}.md"))
    }

    /// For a file that may be written back, and so has to be read exactly.
    pub fn text(&self, path: &Path) -> Result<Option<String>> {
        ensure!(!path.is_symlink(), "{} is a link, which is never followed", path.display());
        octet_common::files::read_text(path)
    }

    pub fn index(&self) -> Result<Index> {
        Ok(Index::parse(&self.text(&self.root.join(INDEX))?.unwrap_or_default()))
    }

    /// By a handle, a file's name, or anything that has that slug.
    pub fn get(&self, name: &str) -> Result<Option<Item>> {
        let name = name.trim().trim_matches(['`', '[', ']']).trim_start_matches("attic:");
        let as_given = Some(name.to_owned())
            .filter(|it| it.len() < 200 && !it.contains(['/', '\\', ':', '\0']));
        for slug in [format::slug(name)].into_iter().chain(as_given) {
            for archived in [false, true] {
                if let Some(text) = self.text(&self.path(&slug, archived))? {
                    return Ok(Some(Item::parse(&slug, archived, &text)));
                }
            }
        }
        Ok(None)
    }

    pub fn require(&self, name: &str) -> Result<Item> {
        self.get(name)?.with_context(|| format!("there is no item {name:?}"))
    }

    /// Looks at the first `bytes` of every item, on all cores. The results are in the order of their slugs.
    pub fn scan<T: Send>(
        &self,
        with_archive: bool,
        bytes: u64,
        look: impl Fn(Item) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut names = Vec::new();
        for archived in [false, true].into_iter().filter(|archived| with_archive || !archived) {
            let entries = std::fs::read_dir(self.shelf(archived)).into_iter().flatten().flatten();
            let files = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_file()));
            names.extend(files.filter_map(|it| {
                Some((it.file_name().to_str()?.strip_suffix(".md")?.to_owned(), archived))
            }));
        }
        names.sort();
        let one = |(slug, archived): &(String, bool)| {
            let text = read(&self.path(slug, *archived), bytes).transpose()?;
            Some(text.map(|text| look(Item::parse(slug, *archived, &text))))
        };
        let part = names
            .len()
            .div_ceil(std::thread::available_parallelism().map_or(1, usize::from))
            .max(200);
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(
                names
                    .chunks(part)
                    .map(|names| scope.spawn(|| Vec::from_iter(names.iter().filter_map(one)))),
            );
            threads
                .into_iter()
                .flat_map(|thread| thread.join().expect("a panic ends the program"))
                .collect()
        })
    }

    /// Every item with its head, and little or none of its body.
    pub fn heads(&self, with_archive: bool) -> Result<Vec<Item>> {
        self.scan(with_archive, 16 << 10, |mut item| {
            item.body = String::new();
            item
        })
    }
}

fn read(path: &Path, limit: u64) -> Result<Option<String>> {
    let mut bytes = Vec::with_capacity(4096);
    match fs_err::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(
            String::from_utf8(bytes)
                .unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into()),
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => bail!(error),
    }
}
