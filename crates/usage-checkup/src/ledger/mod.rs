//! `ledger.sqlite`: every call that a log has ever shown, as figures. Nothing is ever removed.
//!
//! A log that has changed is read again whole. Its calls are merged in by their keys, in the
//! transaction that marks it as read, so a run may be killed or run beside another at any moment.

mod packed;
mod scan;

use std::{collections::HashMap, fs::OpenOptions, time::Duration};

use anyhow::{Context, Result, ensure};
use octet_common::{Home, Host, files, inbox};
use octet_transcript::spend::Spend;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior::Immediate, params};

pub use self::scan::Root;
use self::{
    packed::{PAYERS, Packed},
    scan::Found,
};
use crate::history::{Call, Log, Names};

const VERSION: i64 = 1;
const SCHEMA: &str = include_str!("schema.sql");

pub struct Ledger(Connection);

impl Ledger {
    /// Where the home is read-only, as in a sandbox, it is one that lasts for this run.
    pub fn open(home: &Home) -> Result<Ledger> {
        let path = home.ledger();
        let open = || {
            let mut db = match files::open_private(&path, OpenOptions::new().append(true)).map(drop)
            {
                Err(error) if inbox::is_refusal(&error) => Connection::open_in_memory()?,
                created => created.and_then(|()| Ok(Connection::open(&path)?))?,
            };
            db.busy_timeout(Duration::from_secs(120))?;
            let version = |db: &Connection| {
                db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))
            };
            if version(&db)? == 0 {
                let step = db.transaction_with_behavior(Immediate)?;
                if version(&step)? == 0 {
                    step.execute_batch(&format!("{SCHEMA} PRAGMA user_version = {VERSION};"))?;
                }
                step.commit()?;
            }
            ensure!(version(&db)? == VERSION, "it is from a newer Octet");
            Ok(Ledger(db))
        };
        open().with_context(|| format!("cannot use {}; if it is damaged, move it away, and a new one is made from the transcripts that remain", path.display()))
    }

    /// Reads the logs that are new or have changed.
    pub fn update(&mut self, roots: &[Root]) -> Result<()> {
        let mut query = self.0.prepare("SELECT root || char(0) || path, stamp FROM logs")?;
        let known: HashMap<String, String> =
            query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
        drop(query);
        let mut logs = scan::find(roots);
        logs.retain(|log| {
            known.get(&format!("{}\0{}", log.root.name(), log.path.display())) != Some(&log.stamp)
        });
        scan::read(logs, |batch| {
            let step = self.0.transaction_with_behavior(Immediate)?;
            for (log, spend) in batch {
                store(&step, log, &spend)?;
            }
            Ok(step.commit()?)
        })
    }

    /// Each call once: as the log has it that owns it, with the largest usage that any has shown.
    pub fn load(&self, roots: &[Root], names: &mut Names) -> Result<(Vec<Log>, Vec<Call>)> {
        let (mut logs, mut calls, mut places) = (Vec::new(), Vec::<Call>::new(), HashMap::new());
        let mut query = self.0.prepare("SELECT root, host, session, parent, is_subagent, project, calls, born FROM logs ORDER BY root, path")?;
        let (mut rows, mut births) = (query.query([])?, Vec::<i64>::new());
        while let Some(row) = rows.next()? {
            let (root, host): (String, Host) = (row.get(0)?, row.get::<_, String>(1)?.parse()?);
            if !roots.iter().any(|it| it.name() == root && it.hosts.contains(&host)) {
                continue;
            }
            births.push(row.get(7)?);
            // A fork has only a copy, and so has the parent of a subagent.
            let rank = |call: &Call| {
                (PAYERS.iter().position(|it| *it == call.payer), call.at, births[call.log])
            };
            for mut call in Packed::read(row.get_ref(6)?.as_blob()?)?.calls(logs.len(), names) {
                let place = *places.entry(call.key).or_insert(calls.len());
                let Some(known) = calls.get_mut(place) else {
                    calls.push(call);
                    continue;
                };
                if rank(&call) < rank(known) {
                    std::mem::swap(known, &mut call);
                }
                if call.usage.total() > known.usage.total() {
                    (known.usage, known.web) = (call.usage, call.web);
                }
            }
            logs.push(Log {
                host,
                session: row.get(2)?,
                parent: row.get(3)?,
                is_subagent: row.get(4)?,
                project: row.get(5)?,
            });
        }
        Ok((logs, calls))
    }
}

fn store(db: &Connection, log: &Found, spend: &Spend) -> Result<()> {
    let (root, path) = (log.root.name(), log.path.display().to_string());
    let mut query = db.prepare_cached("SELECT calls FROM logs WHERE root = ?1 AND path = ?2")?;
    let old: Option<Vec<u8>> = query.query_row([&root, &path], |row| row.get(0)).optional()?;
    let mut packed = old.map_or_else(|| Ok(Packed::default()), |bytes| Packed::read(&bytes))?;
    let Spend { session, parent, is_subagent, project, calls } = spend;
    packed.merge(calls, log.born);
    let mut insert = db.prepare_cached(
        "INSERT INTO logs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE
         SET stamp = ?3, session = iif(?9 = '', session, ?6), parent = coalesce(?7, parent), project = iif(?9 = '', project, ?9), calls = ?10",
    )?;
    insert.execute(params![
        root,
        path,
        log.stamp,
        log.born.millis(),
        log.host.id(),
        session,
        parent,
        is_subagent,
        project,
        packed.bytes()?
    ])?;
    Ok(())
}
