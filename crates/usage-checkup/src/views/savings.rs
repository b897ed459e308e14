//! `savings`.

use anyhow::Result;
use octet_common::{Dollars, Home, Timestamp, Tokens, text::count};
use octet_host::Host;
use octet_session::{journal, limits::Fit, tuning::Tunes};
use serde_json::{Value, json};

use crate::{
    history::History,
    limits,
    options::Options,
    savings::{self, Savings, Tally},
    table::{Cell, Page, Table},
    tune::review::{Review, Verdict},
};

pub fn run(home: &Home, history: &History, options: &Options) -> Result<Page> {
    let entries = journal::entries(home)?;
    let copied =
        home.bin().metadata().and_then(|folder| folder.created()).ok().map(Timestamp::from);
    let installed = copied.into_iter().chain(entries.first().map(|entry| entry.at)).min();
    let by_host = Host::ALL.map(|host| {
        (host, savings::tally(history, host, &entries, |entry| options.covers(entry.at), installed))
    });
    let mut savings = Savings::default();
    by_host.iter().for_each(|(_, own)| savings.add(own));
    let tunes = Tunes::load(home)?.tunes;
    let review =
        |host| Review::of(history, &Vec::from_iter(tunes.iter().filter(|tune| tune.host == host)));
    let reviews = Vec::from_iter(Host::ALL.into_iter().filter_map(review));

    let mut rows = vec![
        ("read-dedup", savings.read_dedup),
        ("cache-age-gate", savings.gate),
        ("compact-queue", savings.compaction),
        ("tools and skills", savings.overhead),
    ];
    let if_used = [("shed", savings.shed), ("keep-warm", savings.keep_warm)];
    rows.extend(if_used.into_iter().filter(|(_, tally)| tally.times > 0));
    rows.extend((!reviews.is_empty()).then(|| ("tune", tally_of(&reviews))));
    let mut total = Tally::default();
    rows.iter().for_each(|(_, tally)| total.add(*tally));

    let table =
        Table::new(&["what", "times", "saved", "added", "net"], rows.iter().copied().map(cells));
    let mut notes = in_the_limits(history, &by_host, &reviews);
    let in_the_limit = notes.clone();
    notes.extend(history.footnotes());
    notes.push("The times are counted and the dollars estimated. A stop that you overrode, or a Read that was asked for again, saves nothing. For the attic, see attic-store stats.".into());
    notes.extend(
        reviews.iter().flat_map(|review| review_lines(review, history.unpriced().is_empty())),
    );
    let json = json!({
        "rows": Value::from_iter(rows.into_iter().map(fields)),
        "total": fields(("total", total)),
        "in_the_limit": in_the_limit,
        "tunes": Value::from_iter(reviews.iter().map(review_fields)),
        "unpriced": history.unpriced(),
    });
    Ok(Page { tables: vec![Table { total: Some(cells(("total", total))), ..table }], notes, json })
}

/// A sentence for each host whose limit has a good fit.
fn in_the_limits(
    history: &History,
    by_host: &[(Host, Savings)],
    reviews: &[Review],
) -> Vec<String> {
    let usages = limits::of(history);
    let sentence = |(host, savings): &(Host, Savings)| {
        let tuned = reviews.iter().filter(|review| review.host == *host).map(Review::saved);
        let net = savings.net() + tuned.sum::<f64>();
        let share = limits::fit_of(&usages, history, *host).words(Fit::DOLLARS, net)?;
        let verb = if net < 0.0 { "cost" } else { "saved" };
        Some(format!("On {host}, Octet has {verb} about {share} in all ({}).", Dollars(net.abs())))
    };
    by_host.iter().filter_map(sentence).collect()
}

fn tally_of(reviews: &[Review]) -> Tally {
    let mut tally = Tally::default();
    for review in reviews {
        let added = review.compaction_cost;
        tally.add(Tally { times: review.extra_compactions, saved: review.saved() + added, added });
    }
    tally
}

fn review_lines(review: &Review, is_priced: bool) -> Vec<String> {
    let (host, day, calls) =
        (review.host, review.since.local().date(), count(review.calls, "call"));
    let (paid, old) = (Dollars(review.paid), Dollars(review.would_have_paid));
    let stand_in =
        if is_priced { "" } else { ", with Opus 5.6's prices for models that have none" };
    let compactions = count(review.extra_compactions, "extra compaction");
    let read_again = Tokens(review.tokens_read_again);
    let verdict = match review.verdict(Timestamp::now()) {
        Verdict::TooEarly => "It is too early to judge. Look again after a full day's work.",
        Verdict::Keep => {
            "Keep it, unless the model forgets things that you need. Then: octet tune --undo"
        }
        Verdict::Undo if review.reads_too_much_again() => {
            "Undo it, since the model reads most of what it loses again: octet tune --undo"
        }
        Verdict::Undo => "Undo it, since it has cost more than it saved: octet tune --undo",
    };
    vec![
        format!(
            "{host} has made {calls} since the tune of {day}. They cost {paid}, against about {old} under the old settings{stand_in}."
        ),
        format!(
            "  It took {compactions}, after which {read_again} tokens were read again unchanged. What a cap on output or a switched-off skill has saved is not counted, since no log shows it."
        ),
        format!("  {verdict}"),
    ]
}

fn review_fields(review: &Review) -> Value {
    json!({
        "host": review.host,
        "since": review.since,
        "calls": review.calls,
        "paid_usd": review.paid,
        "old_settings_usd": review.would_have_paid,
        "extra_compactions": review.extra_compactions,
        "tokens_read_again": review.tokens_read_again,
        "verdict": review.verdict(Timestamp::now()),
    })
}

fn cells((name, Tally { times, saved, added }): (&str, Tally)) -> Vec<Cell> {
    let dollars = [saved, added, saved - added].map(|usd| Cell::Usd(Some(usd)));
    [Cell::text(name), Cell::Count(times)].into_iter().chain(dollars).collect()
}

fn fields((name, Tally { times, saved, added }): (&str, Tally)) -> Value {
    json!({"key": name, "times": times, "saved_usd": saved, "added_usd": added, "net_usd": saved - added})
}
