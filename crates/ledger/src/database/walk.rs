//! Finding logs, and telling whether one has changed.
//!
//! Listing a folder takes several times as long as asking for its times, and a session may have three
//! folders. So the ledger keeps the listings, and uses each until its folder changes or the day ends.

use std::{
    borrow::Cow,
    collections::HashMap,
    fs::{DirEntry, Metadata},
    io,
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
    time::UNIX_EPOCH,
};

use anyhow::Result;
use octet_common::{Timestamp, process::cores};
use octet_host::Host;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{SECONDS_A_DAY, store::Store};
use crate::root::Root;

/// More threads than this only wait for each other in the file system.
const MAX_WALKERS: usize = 4;
/// It ends a loop of links.
const MAX_DEPTH: u8 = 12;
/// A folder that has changed more recently could change again, and still have the same time.
const SETTLED_SECONDS: i64 = 3;
/// Fewer new listings are not worth a write to the ledger.
const MIN_NEW_LISTINGS: usize = 32;
/// No name has it.
const SEPARATOR: &str = "/";

pub struct Found<'a> {
    pub root: &'a Root,
    pub host: Host,
    pub path: PathBuf,
    /// Its length and times, which change whenever it does.
    pub stamp: String,
    pub born: Timestamp,
    pub length: u64,
    /// The id of its row, once that has been looked up.
    pub row: Option<usize>,
}

/// In no order. Hosts move and delete logs while we look, so what cannot be listed is not there.
pub fn find<'a>(store: &Store, roots: &'a [Root]) -> Result<Vec<Found<'a>>> {
    let mut found = Vec::new();
    for root in roots {
        for (host, place) in root.places() {
            let part = format!("listings {}", place.display());
            let stored = store.part(&part, <[u8]>::to_vec)?.unwrap_or_default();
            let known = postcard::from_bytes(&stored).unwrap_or_default();
            let walk = Walk { root, host, known, now: Timestamp::now() };
            let Yield { logs, listings } = walk.of(place);
            let new = listings.iter().filter(|(key, _)| !walk.known.contains_key(key));
            if new.count() >= MIN_NEW_LISTINGS {
                store.put_derived(&[(&part, &postcard::to_stdvec(&listings)?)])?;
            }
            found.extend(logs);
        }
    }
    Ok(found)
}

/// For each [`Walk::key`], the names in that folder that are of logs or may lead to some.
type Listings<'stored> = HashMap<u64, Cow<'stored, str>>;

struct Walk<'a, 'stored> {
    root: &'a Root,
    host: Host,
    known: HashMap<u64, &'stored str>,
    now: Timestamp,
}

#[derive(Default)]
struct Yield<'a, 'stored> {
    logs: Vec<Found<'a>>,
    listings: Listings<'stored>,
}

/// A file or a folder. A link stands for its target.
struct Item {
    path: PathBuf,
    metadata: Metadata,
}

impl Item {
    fn at(path: PathBuf) -> Option<Item> {
        Some(Item { metadata: path.metadata().ok()?, path })
    }

    /// Asking the entry saves the system a walk down the whole path.
    fn of(entry: &DirEntry) -> Option<Item> {
        match entry.file_type().ok()?.is_symlink() {
            true => Item::at(entry.path()),
            false => Some(Item { path: entry.path(), metadata: entry.metadata().ok()? }),
        }
    }
}

impl<'a, 'stored> Walk<'a, 'stored> {
    /// The threads share out the items of the top folder.
    fn of(&self, place: PathBuf) -> Yield<'a, 'stored> {
        let mut all = Yield::default();
        let items = match Item::at(place) {
            Some(top) if top.metadata.is_dir() => self.items_in(&top, &mut all.listings),
            log => Vec::from_iter(log),
        };
        let walkers = cores().min(MAX_WALKERS).min(items.len());
        let queue = Mutex::new(items.into_iter());
        let walk = |mut some| {
            std::iter::from_fn(|| queue.lock().ok()?.next())
                .for_each(|item| self.visit(item, 1, &mut some));
            some
        };
        thread::scope(|scope| {
            let others = (1..walkers).map(|_| scope.spawn(|| walk(Yield::default())));
            let others = Vec::from_iter(others);
            let mut all = walk(all);
            for other in others {
                let Yield { logs, listings } = other.join().expect("a panic ends the program");
                all.logs.extend(logs);
                all.listings.extend(listings);
            }
            all
        })
    }

    fn visit(&self, item: Item, depth: u8, found: &mut Yield<'a, 'stored>) {
        if !item.metadata.is_dir() {
            found.logs.extend(self.log(item));
        } else if depth < MAX_DEPTH {
            for inner in self.items_in(&item, &mut found.listings) {
                self.visit(inner, depth + 1, found);
            }
        }
    }

    fn items_in(&self, folder: &Item, listings: &mut Listings<'stored>) -> Vec<Item> {
        let key = self.key(folder);
        if let Some((&key, &names)) = key.and_then(|key| self.known.get_key_value(&key)) {
            listings.insert(key, names.into());
            let paths = names.split_terminator(SEPARATOR).map(|name| folder.path.join(name));
            return paths.filter_map(Item::at).collect();
        }
        let Ok(entries) = folder.path.read_dir() else { return Vec::new() };
        let entries =
            Vec::from_iter(entries.filter(|entry| !entry.as_ref().is_ok_and(is_other_file)));
        // A listing that has met an error is not kept.
        let name =
            |entry: &io::Result<DirEntry>| entry.as_ref().ok()?.file_name().into_string().ok();
        let names: Option<Vec<String>> = entries.iter().map(name).collect();
        listings.extend(key.zip(names.map(|names| names.join(SEPARATOR).into())));
        entries.iter().flatten().filter_map(Item::of).collect()
    }

    /// `None` where a folder's time does not vouch for its listing. On Windows it does not, and a root
    /// that the user has named may be a mounted drive of any kind.
    fn key(&self, folder: &Item) -> Option<u64> {
        let (changed, now) = (changed(&folder.metadata), self.now.unix());
        let is_settled = (1..now - SETTLED_SECONDS).contains(&(changed / 1_000_000_000));
        let seed = changed.wrapping_add(now / SECONDS_A_DAY) as u64;
        (is_settled && self.root.is_own)
            .then(|| xxh3_64_with_seed(folder.path.as_os_str().as_encoded_bytes(), seed))
    }

    fn log(&self, Item { path, metadata: file }: Item) -> Option<Found<'a>> {
        let Walk { root, host, .. } = *self;
        let stamp = stamp(&file).filter(|_| file.is_file() && stem(&path).is_some())?;
        let born = file.created().or(file.modified()).unwrap_or(UNIX_EPOCH).into();
        Some(Found { root, host, path, stamp, born, length: file.len(), row: None })
    }
}

fn is_other_file(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_file()) && stem(entry.file_name().as_ref()).is_none()
}

pub fn stamp(file: &Metadata) -> Option<String> {
    let nanos = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    Some(format!("{} {nanos} {}", file.len(), changed(file)))
}

pub fn length_in(stamp: &str) -> Option<u64> {
    stamp.split(' ').next()?.parse().ok()
}

/// A rewrite shows here even if it keeps the length and puts the time back.
#[cfg(unix)]
fn changed(file: &Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    file.ctime().wrapping_mul(1_000_000_000).wrapping_add(file.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(_: &Metadata) -> i64 {
    0
}

pub fn stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    [".jsonl", ".jsonl.zst", ".jsonl.record"].iter().find_map(|ending| name.strip_suffix(ending))
}
