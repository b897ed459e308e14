//! `ledger.sqlite`: every call that a log has ever shown, as figures. Nothing is ever removed.
//!
//! A log that has changed is read again whole. Its calls are merged in by their keys, in the
//! transaction that marks it as read, so a run may be killed or run beside another at any moment.

mod scan;

use std::{collections::HashMap, fs::OpenOptions, time::Duration};

use anyhow::{Context, Result, ensure};
use octet_common::{Home, Host, Timestamp, files, inbox, text::fingerprint};
use octet_pricing::{Speed, Usage};
use octet_transcript::{bill::Payer, spend::Spend};
use rusqlite::{Connection, TransactionBehavior::Immediate, params};

use self::scan::Found;
pub use self::scan::Root;
use crate::history::{Call, Log, Names};

const VERSION: i64 = 1;
const SCHEMA: &str = include_str!("schema.sql");
const MERGE: &str = include_str!("merge.sql");
/// Their positions are what is stored.
const PAYERS: [Payer; 4] = [Payer::Main, Payer::Compaction, Payer::Advisor, Payer::Subagent];
const SPEEDS: [Speed; 3] = [Speed::Standard, Speed::Fast, Speed::Ultrafast];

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
            db.pragma_update(None, "cache_size", -12_000)?;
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

    pub fn load(&self, roots: &[Root], names: &mut Names) -> Result<(Vec<Log>, Vec<Call>)> {
        // Or another run could add calls between the two queries.
        let view = self.0.unchecked_transaction()?;
        let (mut logs, mut places, mut calls) = (Vec::new(), HashMap::new(), Vec::new());
        let mut query =
            view.prepare("SELECT id, root, host, session, parent, is_subagent, project FROM logs")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let (root, host): (String, Host) = (row.get(1)?, row.get::<_, String>(2)?.parse()?);
            if roots.iter().any(|it| it.name() == root && it.hosts.contains(&host)) {
                places.insert(row.get::<_, i64>(0)?, (logs.len(), salt(&root)));
                logs.push(Log {
                    host,
                    session: row.get(3)?,
                    parent: row.get(4)?,
                    is_subagent: row.get(5)?,
                    project: row.get(6)?,
                });
            }
        }
        let mut query = view.prepare(
            "SELECT log, key, counters, at, model, branch, payer, flags, input, cache_read, write_short, write_long, output, searches, fetches, outputs, repeated FROM calls",
        )?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let Some(&(log, salt)) = places.get(&row.get(0)?) else { continue };
            let number = |column| row.get_ref_unwrap(column).as_i64().unwrap_or(0);
            let text = |column| row.get_ref_unwrap(column).as_str().unwrap_or_default();
            let flags = number(7);
            let like = Usage {
                speed: SPEEDS[(flags >> 3) as usize % 3],
                us_only: flags & 4 != 0,
                ..Usage::default()
            };
            let output = |pair: &str| {
                pair.rsplit_once(':')
                    .map(|(tool, bytes)| (names.of(tool), bytes.parse().unwrap_or(0)))
            };
            calls.push(Call {
                outputs: text(15).split_terminator('\n').filter_map(output).collect(),
                log,
                key: number(1) ^ salt,
                counters: Some(number(2)).filter(|it| *it != 0),
                at: Timestamp::from_millis(number(3)),
                model: names.of(text(4)),
                branch: names.of(text(5)),
                payer: PAYERS[number(6) as usize % 4],
                prompted: flags & 1 != 0,
                compacted: flags & 2 != 0,
                usage: like.with_counts([8, 9, 10, 11, 12].map(|column| number(column) as u64)),
                web: [13, 14].map(|column| number(column) as u32),
                repeated: number(16) as u64,
                day: time::Date::MIN,
                usd: None,
            });
        }
        Ok((logs, calls))
    }
}

/// Each root has its own copy of a call, so that a report on any set of roots is whole.
fn salt(root: &str) -> i64 {
    u64::from_str_radix(&fingerprint(root.as_bytes()), 16).unwrap_or_default() as i64
}

fn store(db: &Connection, log: &Found, spend: &Spend) -> Result<()> {
    let (root, Spend { session, parent, is_subagent, project, calls }) = (log.root.name(), spend);
    let mut insert = db.prepare_cached(
        "INSERT INTO logs (root, path, stamp, born, host, session, parent, is_subagent, project) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT DO UPDATE SET stamp = ?3, session = iif(?9 = '', session, ?6), parent = coalesce(?7, parent), project = iif(?9 = '', project, ?9)
         RETURNING id, born",
    )?;
    let fields = params![
        root,
        log.path.display().to_string(),
        log.stamp,
        log.born.millis(),
        log.host.id(),
        session,
        parent,
        is_subagent,
        project
    ];
    let (id, born): (i64, i64) = insert.query_row(fields, |row| Ok((row.get(0)?, row.get(1)?)))?;
    let (mut merge, salt) = (db.prepare_cached(MERGE)?, salt(&root));
    for call in calls {
        let (charge, lead) = (&call.charge, &call.lead);
        let speed = SPEEDS.iter().position(|it| *it == charge.usage.speed).unwrap_or(0) as i64;
        let flags = i64::from(lead.prompted)
            | i64::from(lead.compacted) << 1
            | i64::from(charge.usage.us_only) << 2
            | speed << 3;
        let outputs: String =
            lead.outputs.iter().map(|(tool, bytes)| format!("{tool}:{bytes}\n")).collect();
        // No real count comes near this, and sums of it cannot overflow.
        let [input, read, short, long, output] =
            charge.usage.counts().map(|count| count.min(1 << 40) as i64);
        merge.execute(params![
            call.key as i64 ^ salt,
            id,
            born,
            call.counters.map(|it| it as i64),
            charge.at.map_or(born, Timestamp::millis),
            charge.model,
            call.branch,
            PAYERS.iter().position(|it| *it == charge.payer),
            flags,
            input,
            read,
            short,
            long,
            output,
            charge.web_searches as u32,
            charge.web_fetches as u32,
            outputs,
            lead.repeated as i64,
        ])?;
    }
    Ok(())
}
