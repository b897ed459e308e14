//! Deleting state that has outlived its kind's lifetime.

use std::{fs::DirEntry, path::Path};

use octet_common::{Home, Span, Timestamp};

use crate::kinds::{self, MONTH, PRUNED, UNMASKED};

/// An older file may only show that the clock is wrong, so it is left to [`prune`].
const DOUBTFUL_AGE: Span = Span::days(3 * 365);

/// Deletes stopped prompts and drafts of notes after their week. They are not masked, so this does
/// not wait for [`prune`]. With none there, it costs four system calls.
pub fn expire_unmasked(home: &Home, now: Timestamp) {
    sweep_unmasked(home, now, &|age| UNMASKED < age && age < DOUBTFUL_AGE);
}

/// Call it after creating a file in `state/`. It looks at most once a day.
pub fn prune(home: &Home) {
    let (marker, now) = (PRUNED.of(home, &()).path(), Timestamp::now());
    let gap = modified(&marker).map(|then| (now - then).max(then - now));
    // After a long gap the clock may be wrong, so nothing goes until it has held for a day.
    if gap.is_none_or(|gap| gap > Span::days(1))
        && std::fs::write(&marker, now.to_string()).is_ok()
        && gap <= Some(MONTH)
    {
        for entry in entries(&home.state()) {
            let lifetime = kinds::lifetime(&entry.file_name().to_string_lossy());
            sweep(&entry, now, &|age| age > lifetime);
        }
        sweep_unmasked(home, now, &|age| age > UNMASKED);
    }
}

fn sweep_unmasked(home: &Home, now: Timestamp, is_stale: &dyn Fn(Span) -> bool) {
    for folder in [home.prompts(), home.drafts()].into_iter().flatten() {
        entries(&folder).for_each(|entry| sweep(&entry, now, is_stale));
    }
}

/// Whatever cannot be deleted today is tried again tomorrow.
fn sweep(entry: &DirEntry, now: Timestamp, is_stale: &dyn Fn(Span) -> bool) {
    let path = entry.path();
    let stale = modified(&path).is_some_and(|then| is_stale(now - then));
    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        entries(&path).for_each(|entry| sweep(&entry, now, is_stale));
        if stale {
            let _ = std::fs::remove_dir(&path);
        }
    } else if stale {
        let _ = std::fs::remove_file(&path);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> {
    std::fs::read_dir(folder).into_iter().flatten().flatten()
}

fn modified(path: &Path) -> Option<Timestamp> {
    Some(path.symlink_metadata().ok()?.modified().ok()?.into())
}
