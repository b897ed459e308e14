//! Carrying a plan out.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, bail};
use octet_common::{Home, Timestamp, files};

use super::{
    Change, Kind, Plan, Write,
    write::{self, Written},
};
use crate::binaries;

/// How often a plan is made while a host keeps saving its settings.
const ATTEMPTS: usize = 5;

pub fn lock_path(home: &Home) -> PathBuf {
    home.path().join("install.lock")
}

/// Returns the plan that was applied.
pub fn apply(home: &Home, make_plan: impl Fn() -> Result<Plan>) -> Result<Plan> {
    // Even the lock is a write, so a run that fails or has nothing to do never takes it.
    let plan = make_plan()?;
    if plan.changes.is_empty() {
        return Ok(plan);
    }
    let lock = files::lock(&lock_path(home), Duration::from_secs(30))?;
    for _ in 0..ATTEMPTS {
        let mut plan = make_plan()?;
        if plan.carry_out(home)? == Written::Overtaken {
            continue;
        }
        if !home.bin().exists() {
            // The home goes too, if nothing of the user's is in it.
            let _ = fs_err::remove_file(lock_path(home));
            drop(lock);
            let _ = fs_err::remove_dir(home.path());
        }
        return Ok(plan);
    }
    bail!("another program keeps changing the settings; try again")
}

impl Plan {
    fn carry_out(&mut self, home: &Home) -> Result<Written> {
        let (mut made, mut backed_up) = (Vec::new(), BTreeSet::new());
        for change in &self.changes {
            let (path, removal) = match change {
                Change::Write(write @ Write { kind, path, before, after }) => {
                    // A file is only deleted when it holds nothing but what is ours.
                    if let (Kind::Settings, Some(text), Some(_)) = (kind, before, after)
                        && backed_up.insert(path)
                    {
                        self.backups.push(back_up(home, path, text)?);
                    }
                    let written = write::replace(path, before.as_deref(), after.as_deref())?;
                    if written == Written::Overtaken {
                        roll_back(&made)?;
                        return Ok(written);
                    }
                    made.push(write);
                    continue;
                }
                Change::CopyBinary { from, to } => {
                    binaries::copy(from, to)?;
                    continue;
                }
                Change::RemoveIfEmpty(path) => {
                    let _ = fs_err::remove_dir(path);
                    continue;
                }
                Change::RemoveBinary(path) => (path, binaries::remove(path)),
                Change::Remove(path) => (path, write::remove(path)),
            };
            // What cannot be removed keeps nothing else from going.
            if let Err(error) = removal {
                self.done.retain_mut(|outcome| outcome.stands_without_removing(path));
                self.todo.push(format!("Remove {} by hand: {}.", path.display(), error.kind()));
            }
        }
        Ok(Written::Done)
    }
}

/// So that the next plan starts where this one did, and no record tells of a change that was not made.
fn roll_back(made: &[&Write]) -> Result<()> {
    for Write { path, before, after, .. } in made.iter().rev() {
        if write::replace(path, after.as_deref(), before.as_deref())? == Written::Overtaken {
            // This change stays, so the record that was written before it has to as well.
            break;
        }
    }
    Ok(())
}

/// Saves `text` under a name that no backup has yet. It may hold keys, so it is private.
pub fn back_up(home: &Home, path: &Path, text: &str) -> Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let day = Timestamp::now().utc().date();
    let backup = (1..)
        .map(|number| home.path().join("backups").join(format!("{day}-{number:02}-{name}")))
        .find(|backup| !backup.exists())
        .expect("numbers do not run out");
    write::replace(&backup, None, Some(text))?;
    Ok(backup)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_save_between_planning_and_writing_survives_and_the_change_is_made_once() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("octet"));
        let [record, settings] = ["record", "settings"].map(|name| folder.path().join(name));
        fs_err::write(&settings, "old").unwrap();
        let plans = Cell::new(0);

        let make_plan = || {
            let mut plan = Plan::default();
            for (kind, path) in [(Kind::Record, &record), (Kind::Settings, &settings)] {
                let before = plan.text(path)?;
                let after = before.clone().unwrap_or_default() + "+ours";
                plan.write(kind, path, before, Some(after));
            }
            // The first plan only decides whether to take the lock.
            if plans.replace(plans.get() + 1) == 1 {
                fs_err::write(&settings, "saved")?;
            }
            Ok(plan)
        };
        apply(&home, make_plan).unwrap();

        assert_eq!(fs_err::read_to_string(settings).unwrap(), "saved+ours");
        assert_eq!(fs_err::read_to_string(record).unwrap(), "+ours");
    }
}
