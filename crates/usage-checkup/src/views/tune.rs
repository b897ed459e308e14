//! `tune`.

use anyhow::Result;
use octet_common::{Dollars, Tokens, text::count};
use octet_host::{Host, Obstacle};
use octet_session::limits::Fit;
use serde_json::{Map, Value, json};

use crate::{
    history::History,
    limits,
    options::Options,
    table::{Cell, Page, Table},
    tune::{self, Advice, Advised, Exception, Own, reach::Hindrance, setting::Setting},
};

const CAVEAT: &str =
    "These are estimates: a replay makes the same calls, and cannot see the quality of answers.";

pub fn run(history: &History, own: Own, options: &Options) -> Result<Page> {
    let all = tune::advise(history, own, options.tried.as_ref())?;
    let usages = limits::of(history);
    let lines =
        |advice: &Advice| lines(history, advice, &limits::fit_of(&usages, history, advice.host));
    let mut json = Map::new();
    for host in Host::ALL {
        let advice = all.iter().find(|advice| advice.host == host);
        json.insert(
            host.id().into(),
            advice.map_or(Value::Null, |advice| fields(history, advice, &lines(advice))),
        );
    }
    let mut notes = Vec::from_iter(all.iter().flat_map(lines));
    if all.is_empty() {
        notes.push("No calls were found, so there is nothing to tune on yet.".into());
    } else if all.iter().any(|advice| !advice.steps.is_empty()) {
        notes.push("To see the changes and apply them: octet tune".into());
    }
    let tables = if options.csv { vec![table(history, &all)] } else { Vec::new() };
    Ok(Page { tables, notes, json: json.into() })
}

fn table(history: &History, all: &[Advice]) -> Table {
    let mut rows = Vec::new();
    for advice in all {
        for step in &advice.steps {
            let (title, cost) = describe(history, advice, step);
            rows.push(vec![
                Cell::text(advice.host.id()),
                Cell::text(title),
                Cell::Share(step.share),
                Cell::text(cost),
            ]);
        }
    }
    Table::new(&["host", "setting", "share", "cost"], rows)
}

fn lines(history: &History, advice: &Advice, fit: &Fit) -> Vec<String> {
    let spent = if advice.is_priced {
        format!(", {} at list price", Dollars(advice.usd))
    } else {
        String::new()
    };
    let (calls, days) = (count(advice.calls as u64, "call"), count(advice.days as u64, "day"));
    let mut lines = vec![format!("{}: {calls} on {days}{spent}.", advice.host)];
    lines.extend(in_the_limit(advice, fit));
    lines.extend(advice.reason.iter().map(|reason| format!("  {reason}")));
    for step in &advice.steps {
        let (title, cost) = describe(history, advice, step);
        lines.push(format!("  {:>5.1}%  {title}", step.share * 100.0));
        lines.push(format!("          {cost}"));
    }
    lines.extend(exceptions(advice).iter().map(|exception| format!("  {exception}")));
    if advice.reason.is_some() {
        return lines;
    }
    let [list, newest, limit, wary] = advice.shares.map(|share| share * 100.0);
    lines.push(format!("  {list:>5.1}%  saved in all, at list prices"));
    lines.push(format!("  As a check, the saving is {newest:.0}% at other prices, and {limit:.0}% by a guess at how a limit counts."));
    lines.push(format!("  At worst, if the model has to read much more again, it is {wary:.0}%."));
    lines.extend(advice.held_out.map(|share| {
        format!(
            "  Advice from only the earlier half of these calls saves {:.0}% of the later half.",
            share * 100.0
        )
    }));
    lines.push(format!("  {CAVEAT}"));
    lines
}

/// A sentence for each thing that keeps a lever from acting.
fn exceptions(advice: &Advice) -> Vec<String> {
    let host = advice.host;
    let listed = |obstacle: &Obstacle| {
        Vec::from_iter(obstacle.origins.iter().map(ToString::to_string)).join(" and ")
    };
    let sentence = |Exception { setting, hindrance }: &Exception| {
        let lever = lever_in_words(setting);
        match hindrance {
            Hindrance::Overruled(obstacle) => {
                let instead = match (setting, obstacle.compacts_at) {
                    (_, Some(size)) => format!(" There {host} compacts at {}.", Tokens(size)),
                    (Setting::CompactAt(_), None) => " It switches auto-compaction off.".into(),
                    (_, None) => String::new(),
                };
                format!(
                    "{lever} has no effect under {}, and is counted as saving nothing there.{instead}",
                    listed(obstacle)
                )
            }
            Hindrance::Amplified(obstacle) => format!(
                "{lever} is left out: under {}, it would have {host} compact far sooner than it says.",
                listed(obstacle)
            ),
            Hindrance::SwitchedOff(key) => {
                format!("{lever} is left out, because you have switched off what does it ({key}).")
            }
            Hindrance::Variable(name) => {
                format!("{lever} is left out, because you have set {name}.")
            }
            Hindrance::NotInstalled(binary) => {
                format!("{lever} is left out, because {binary} is not installed.")
            }
        }
    };
    let mut sentences = Vec::from_iter(advice.exceptions.iter().map(sentence));
    sentences.sort();
    sentences.dedup();
    sentences
}

fn lever_in_words(setting: &Setting) -> &'static str {
    match setting {
        Setting::CompactAt(_) | Setting::ModelCompactsAt(..) => "A threshold",
        Setting::Automatic => "Compacting after an answer",
        Setting::OutputCap(_) => "A cap on output",
        Setting::LongCache => "A 1-hour cache",
        Setting::IdleCompactAt(_) => "Compacting an idle session",
        Setting::KeepWarm(_) => "Keeping the cache warm",
        Setting::NameOnly(_) => "A shorter list of skills",
    }
}

fn in_the_limit(advice: &Advice, fit: &Fit) -> Option<String> {
    let daily = |cost: f64| cost * advice.shares[0] / advice.days as f64;
    // The calls of a helper model that has no rate are left out.
    let with_rates = advice.costs.iter().filter(|(unit, _)| fit.rates.contains_key(*unit));
    let percent: f64 = with_rates.filter_map(|(unit, cost)| fit.percent(unit, daily(*cost))).sum();
    let dollars = advice.is_priced.then(|| format!(" ({})", Dollars(daily(advice.usd))));
    (advice.reason.is_none() && percent > 0.0).then(|| {
        format!(
            "  These settings would have saved about {}{} a day:",
            fit.in_words(percent),
            dollars.unwrap_or_default()
        )
    })
}

/// What a setting does, and what the user gives up for it.
fn describe(history: &History, advice: &Advice, step: &Advised) -> (String, String) {
    let Advised { before, after, .. } = step;
    let how_often = |times: u64, noun: &str| {
        format!("{} ({:.1} a day)", count(times, noun), times as f64 / advice.days as f64)
    };
    let compactions = match after.compactions.len().checked_sub(before.compactions.len()) {
        Some(more) => format!(
            "Adds {}. Each leaves the model a summary in place of the details.",
            how_often(more as u64, "compaction")
        ),
        None => "Adds no compaction.".to_owned(),
    };
    let also_subagents =
        match after.compactions_of_subagents.saturating_sub(before.compactions_of_subagents) {
            0 => format!("{compactions} Subagents compact at this size too."),
            some => format!(
                "{compactions} Subagents compact at this size too, and have {some} of them."
            ),
        };
    match &step.setting {
        Setting::CompactAt(size) if after.compactions.is_empty() => (
            format!("As a safeguard, compact at {} tokens", Tokens(*size)),
            "It would have changed none of your sessions. It keeps a longer one from growing costly, and holds for subagents too.".into(),
        ),
        Setting::CompactAt(size) => (format!("Compact at {} tokens", Tokens(*size)), also_subagents),
        Setting::ModelCompactsAt(model, size) => (
            format!("On {}, compact at {} tokens", history.name(*model), Tokens(*size)),
            also_subagents,
        ),
        Setting::Automatic => {
            ("Let Octet compact after an answer whenever that pays".into(), compactions)
        }
        Setting::IdleCompactAt(size) => (
            format!("Compact an idle session of {} tokens before its cache expires", Tokens(*size)),
            compactions,
        ),
        Setting::OutputCap(tokens) => (
            format!("Cap a command's output at {} tokens", Tokens(*tokens)),
            format!(
                "Cuts {}. The model has to ask for the rest.",
                how_often(after.capped_results, "result")
            ),
        ),
        Setting::LongCache => (
            "Keep the cache for 1 hour".into(),
            "Loses no detail. Each write to the cache costs more.".into(),
        ),
        Setting::KeepWarm(requests) => (
            format!(
                "Keep a large cache warm with up to {} in a pause",
                count((*requests).into(), "request")
            ),
            format!(
                "Loses no detail. Sends {} that you did not type. Each pause states a cap in dollars, and keeps it.",
                how_often(after.keep_warm_requests, "request")
            ),
        ),
        Setting::NameOnly(skills) => (
            "List the skills that you have never used by name alone".into(),
            format!("All can still be called, but the model no longer reads what they are for: {}.", skills.join(", ")),
        ),
    }
}

fn fields(history: &History, advice: &Advice, lines: &[String]) -> Value {
    let percent = |share: f64| (share * 1000.0).round() / 10.0 + 0.0;
    let [list, newest, limit, wary] = advice.shares.map(percent);
    let settings = advice.steps.iter().map(|step| {
        let (title, cost) = describe(history, advice, step);
        json!({"setting": title, "saving_percent": percent(step.share), "cost": cost})
    });
    let mut fields = json!(advice.levers);
    fields["saving_percent"] = list.into();
    fields["saving_percent_by_weights"] =
        json!({"list": list, "newest_model": newest, "limit": limit, "wary": wary});
    fields["held_out_percent"] = json!(advice.held_out.map(percent));
    fields["settings"] = Value::from_iter(settings);
    fields["reason"] = json!(advice.reason);
    fields["exceptions"] = json!(exceptions(advice));
    fields["calls"] = advice.calls.into();
    fields["days"] = advice.days.into();
    fields["usd"] = json!(advice.usd);
    fields["is_priced"] = advice.is_priced.into();
    fields["text"] = lines.join("\n").into();
    fields
}
