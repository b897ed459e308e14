//! `ledger.sqlite`: every call that a log has ever shown, as figures, in a row for each log.
//!
//! A log is read again whole when it has changed, or when a newer reader than its row's has come.
//! The row is replaced in the transaction that marks it as read, so a run may be killed or run beside
//! another at any moment. Calls that a log has lost, and the rows of deleted logs, stay.

pub mod facts;
mod moves;
mod packed;
mod readings;
mod repository;
mod scan;
mod schema;

use std::{collections::HashMap, fs::OpenOptions, path::Path, time::Duration};

use anyhow::{Context, Result};
use octet_common::{Home, cli, files, inbox};
use octet_transcript::{
    bill::{Bill, READER_VERSION},
    claude,
    record::Limits,
};
use rusqlite::{
    Connection, ErrorCode, MAIN_DB, OptionalExtension, Row, TransactionBehavior::Immediate,
    named_params,
};

use self::{
    facts::Facts,
    packed::{Packed, Reread},
    scan::Found,
};
use crate::{
    calls::{Account, Call, Log, Names},
    roots::Root,
};

/// Another run's first scan of a large history may hold the ledger for long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Each call once: as the log has it that owns it, with the largest usage that any has shown.
#[derive(Default)]
pub struct Contents {
    pub logs: Vec<Log>,
    pub calls: Vec<Call>,
    pub names: Names,
    /// The readings that no log has. Like the logs' facts, they are loaded only on request.
    pub readings: Vec<(Account, Vec<Limits>)>,
}

/// Brings the ledger up to date with these roots, and gives what it has of them.
/// Where it cannot be written, as in a sandbox, a copy in memory takes the changes.
pub fn read(home: &Home, roots: &[Root], with_facts: bool) -> Result<Contents> {
    let path = home.ledger();
    let contents = match on_disk(&path).and_then(|db| refreshed(db, home, roots, with_facts)) {
        Err(error) if is_read_only(&error) => {
            in_memory(&path).and_then(|db| refreshed(db, home, roots, with_facts))
        }
        outcome => outcome,
    };
    contents.with_context(|| {
        format!("cannot use {}; if it is damaged, move it away, and a new one is made from the transcripts that remain", path.display())
    })
}

fn on_disk(path: &Path) -> Result<Connection> {
    // SQLite would create it for everyone to read.
    files::open_private(path, OpenOptions::new().append(true))?;
    Ok(Connection::open(path)?)
}

fn in_memory(path: &Path) -> Result<Connection> {
    let mut copy = Connection::open_in_memory()?;
    if path.exists() {
        copy.restore(MAIN_DB, path, None::<fn(_)>)?;
    }
    Ok(copy)
}

fn is_read_only(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    inbox::is_refusal(error) || matches!(code, Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

fn refreshed(
    mut db: Connection,
    home: &Home,
    roots: &[Root],
    with_facts: bool,
) -> Result<Contents> {
    db.busy_timeout(PATIENCE)?;
    schema::migrate(&mut db)?;
    for root in roots.iter().filter(|root| root.is_own) {
        moves::follow(&mut db, root)?;
    }
    for root in roots {
        readings::update(&mut db, home, root)?;
    }
    update(&mut db, roots, &[])?;
    let (mut contents, mut damaged) = load(&db, roots, with_facts)?;
    if damaged.iter().any(|path| Path::new(path).exists()) {
        update(&mut db, roots, &damaged)?;
        (contents, damaged) = load(&db, roots, with_facts)?;
    }
    for path in damaged {
        cli::note(&format!(
            "Left out {path}: its row in the ledger is damaged, and the transcript is gone."
        ));
    }
    Ok(contents)
}

/// Reads the logs whose rows are missing, out of date or `damaged`.
fn update(db: &mut Connection, roots: &[Root], damaged: &[String]) -> Result<()> {
    let mut query = db.prepare("SELECT root, path, stamp FROM logs WHERE reader >= ?1")?;
    let rows =
        query.query_map([READER_VERSION], |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?)))?;
    let mut current: HashMap<(String, String), String> = rows.flatten().collect();
    current.retain(|(_, path), _| !damaged.contains(path));
    drop(query);

    let mut logs = scan::find(roots);
    logs.retain(|log| {
        current.get(&(log.root.name(), log.path.display().to_string())) != Some(&log.stamp)
    });
    scan::read(logs, |batch| {
        let change = db.transaction_with_behavior(Immediate)?;
        for (log, bill) in batch {
            store(&change, log, &bill)?;
        }
        Ok(change.commit()?)
    })
}

fn store(db: &Connection, log: &Found, bill: &Bill) -> Result<()> {
    let (root, path) = (log.root.name(), log.path.display().to_string());
    let mut packed = Packed::of(&bill.charges, log.born);
    let mut query = db.prepare_cached(
        "SELECT calls, reader, stamp, facts FROM logs WHERE root = ?1 AND path = ?2",
    )?;
    let take_over = |old: &Row| {
        let reread = Reread {
            is_correction: old.get(1).ok() < Some(READER_VERSION),
            has_shrunk: old.get::<_, String>(2).ok().and_then(|it| scan::length_in(&it))
                > Some(log.length),
        };
        if let Ok(calls) = calls_in(old) {
            packed.succeed(calls, reread);
        }
        Ok(old.get(3).ok())
    };
    let old_facts = query.query_row([&root, &path], take_over).optional()?.flatten();

    // A log that has been emptied no longer says whose it is.
    let mut insert = db.prepare_cached(
        "INSERT INTO logs (root, path, stamp, born, host, session, parent, is_subagent, project, calls, reader, repository, facts)
         VALUES (:root, :path, :stamp, :born, :host, :session, :parent, :is_subagent, :project, :calls, :reader, :repository, :facts)
         ON CONFLICT DO UPDATE SET
           stamp = :stamp, host = :host, calls = :calls, reader = :reader, facts = :facts,
           born = iif(typeof(born) = 'integer', born, :born),
           session = iif(:project = '', session, :session),
           is_subagent = iif(:project = '', is_subagent, :is_subagent),
           project = iif(:project = '', project, :project),
           parent = coalesce(:parent, parent),
           repository = coalesce(:repository, repository)",
    )?;
    insert.execute(named_params! {
        ":root": root,
        ":path": path,
        ":stamp": log.stamp,
        ":born": log.born.millis(),
        ":host": log.host.id(),
        ":session": bill.session,
        ":parent": bill.origin.parent,
        ":is_subagent": bill.origin.is_subagent,
        ":project": bill.project,
        ":calls": packed.bytes()?,
        ":reader": READER_VERSION,
        ":repository": repository::on_disk(&bill.project),
        ":facts": facts::merge(old_facts, bill),
    })?;
    Ok(())
}

/// Of a row that has them in its first column.
fn calls_in(row: &Row) -> Result<Packed> {
    Packed::read(row.get_ref(0)?.as_bytes()?)
}

/// Also gives the paths of the logs whose rows cannot be read.
fn load(db: &Connection, roots: &[Root], with_facts: bool) -> Result<(Contents, Vec<String>)> {
    let mut query = db.prepare(
        "SELECT calls, path, host, session, parent, is_subagent, project, repository, born, iif(?2, facts, NULL)
         FROM logs WHERE root = ?1 ORDER BY path",
    )?;
    let mut roots: Vec<&Root> = roots.iter().collect();
    roots.sort_by_key(|root| root.name());
    let (mut loading, mut damaged) = (Loading::default(), Vec::new());
    for root in roots {
        if with_facts {
            let spooled = readings::load(db, root)?;
            loading.contents.readings.push((root.account(root.hosts[0]), spooled));
        }
        let mut rows = query.query((root.name(), with_facts))?;
        while let Some(row) = rows.next()? {
            let path: String = row.get(1).unwrap_or_default();
            if loading.add(row, &path, root).is_err() {
                damaged.push(path);
            }
        }
    }
    Ok((loading.contents, damaged))
}

#[derive(Default)]
struct Loading {
    contents: Contents,
    /// When each log was created.
    births: Vec<i64>,
    /// Each call's position, by its key.
    positions: HashMap<u64, usize>,
}

impl Loading {
    fn add(&mut self, row: &Row, path: &str, root: &Root) -> Result<()> {
        let project: String = row.get(6)?;
        let host = row.get_ref(2)?.as_str()?.parse()?;
        let log = Log {
            host,
            account: root.account(host),
            session: row.get(3)?,
            parent: row.get(4)?,
            is_subagent: row.get(5)?,
            agent: claude::agent_of(Path::new(path)).map(str::to_owned),
            repository: repository::by_name(&project).or(row.get(7)?),
            project,
            facts: row.get_ref(9)?.as_str().map(Facts::read).unwrap_or_default(),
        };
        if !root.hosts.contains(&log.host) {
            return Ok(());
        }
        let packed = calls_in(row)?;
        self.births.push(row.get(8)?);
        for call in packed.calls(self.contents.logs.len(), &mut self.contents.names) {
            self.add_call(call);
        }
        self.contents.logs.push(log);
        Ok(())
    }

    fn add_call(&mut self, mut call: Call) {
        let calls = &mut self.contents.calls;
        let position = *self.positions.entry(call.key).or_insert(calls.len());
        let Some(known) = calls.get_mut(position) else { return calls.push(call) };
        // A fork has only a copy, and so has the parent of a subagent.
        let rank = |call: &Call| (call.payer, call.at, self.births[call.log]);
        if rank(&call) < rank(known) {
            std::mem::swap(known, &mut call);
        }
        if call.usage.total() > known.usage.total() {
            known.usage = call.usage;
            known.web_searches = call.web_searches;
            known.web_fetches = call.web_fetches;
        }
    }
}
