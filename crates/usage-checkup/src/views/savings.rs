//! `savings`.

use anyhow::Result;
use octet_common::{Home, Timestamp};
use octet_session::journal;
use serde_json::{Value, json};

use crate::{
    history::History,
    options::Options,
    savings::{self, Tally},
    table::{Cell, Page, Table},
};

pub fn run(home: &Home, history: &History, options: &Options) -> Result<Page> {
    let entries = journal::entries(home)?;
    let copied =
        home.bin().metadata().and_then(|folder| folder.created()).ok().map(Timestamp::from);
    let installed = copied.into_iter().chain(entries.first().map(|entry| entry.at)).min();
    let savings = savings::tally(
        history,
        &entries,
        |entry| options.covers(entry.at.local().date()),
        installed,
    );
    let rows = [
        ("read-dedup", savings.read_dedup),
        ("cache-age-gate", savings.gate),
        ("compact-queue", savings.compaction),
        ("tools and skills", savings.overhead),
    ];
    let mut total = Tally::default();
    rows.iter().for_each(|(_, tally)| total.add(*tally));

    let table = Table::new(&["what", "times", "saved", "added", "net"], rows.map(cells));
    let mut notes = history.footnotes();
    notes.push("The times are counted and the dollars estimated. A stop that you overrode, or a Read that was asked for again, saves nothing. For the attic, see attic-store stats.".into());
    Ok(Page {
        tables: vec![Table { total: Some(cells(("total", total))), ..table }],
        notes,
        json: json!({"rows": rows.map(fields), "total": fields(("total", total)), "unpriced": history.unpriced()}),
    })
}

fn cells((name, Tally { times, saved, added }): (&str, Tally)) -> Vec<Cell> {
    let dollars = [saved, added, saved - added].map(|usd| Cell::Usd(Some(usd)));
    [Cell::text(name), Cell::Count(times)].into_iter().chain(dollars).collect()
}

fn fields((name, Tally { times, saved, added }): (&str, Tally)) -> Value {
    json!({"key": name, "times": times, "saved_usd": saved, "added_usd": added, "net_usd": saved - added})
}
