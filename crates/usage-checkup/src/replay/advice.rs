//! `replay`: each policy's saving, and the one or two settings worth changing.

use octet_common::{Dollars, Host, Tokens};
use octet_pricing::CacheLife;
use serde_json::{Value, json};

use super::{Assumptions, HOPEFUL, Policy, USUAL, WARY, cost};
use crate::{
    history::History,
    table::{Cell, Page, Table},
};

/// Claude Code takes no window under 100k, and compacts this far below it.
const WINDOWS: [u64; 6] = [100_000, 120_000, 140_000, 160_000, 200_000, 300_000];
const BUFFER: u64 = 33_000;
/// A smaller share is not worth a change.
const WORTHWHILE: f64 = 0.02;

struct Choice {
    name: String,
    apply: Box<dyn Fn(&mut Policy)>,
    /// How to get it, if it is a setting. Of one group only one can be had.
    command: Option<(&'static str, String)>,
}

fn choices(host: Host) -> Vec<Choice> {
    let choice =
        |name: String, apply: Box<dyn Fn(&mut Policy)>, command| Choice { name, apply, command };
    let auto = ("auto", "octet-setup config set compact-queue.auto true".into());
    let mut all = vec![choice(
        "compact-queue's automatic rule".into(),
        Box::new(|it| it.auto = true),
        Some(auto),
    )];
    for size in [100_000, 150_000, 200_000] {
        all.push(choice(
            format!("compact after any turn over {}", Tokens(size)),
            Box::new(move |it| it.after_turns_from = Some(size)),
            None,
        ));
    }
    for window in WINDOWS {
        let (name, size, command) = match host {
            Host::Claude => (
                format!("autoCompactWindow {}", Tokens(window)),
                window - BUFFER,
                format!(
                    "in Claude Code, /autocompact {} with each model that you use",
                    Tokens(window)
                ),
            ),
            Host::Codex => (
                format!("auto-compact limit {}", Tokens(window)),
                window,
                format!(
                    "put model_auto_compact_token_limit = {window} at the top of Codex's config.toml"
                ),
            ),
        };
        all.push(choice(
            name,
            Box::new(move |it| it.between_calls_from = Some(size)),
            Some(("window", command)),
        ));
    }
    all.push(choice("accept every idle offer".into(), Box::new(|it| it.idle_offer = true), None));
    all.push(choice("take the gate's handoff".into(), Box::new(|it| it.gate = true), None));
    if host == Host::Claude {
        // Never advised. Whoever has a longer cache is most likely a subscriber, whose limit may
        // weigh both kinds of write alike, and then the shorter cache only adds misses.
        let shorten = Box::new(|it: &mut Policy| it.cache = Some(CacheLife::Short));
        all.push(choice("a 5-minute cache".into(), shorten, None));
        let lengthen = Box::new(|it: &mut Policy| it.cache = Some(CacheLife::Long));
        let command = "put \"promptCacheTtl\": \"1h\" into Claude Code's settings.json";
        all.push(choice("a 1-hour cache".into(), lengthen, Some(("cache", command.into()))));
        all.push(choice("read-dedup".into(), Box::new(|it| it.dedup = true), None));
    }
    all
}

pub fn run(history: &History) -> Page {
    let mut page = Page { json: json!({"hosts": []}), ..Page::default() };
    let (mut rows, mut hosts) = (Vec::new(), Vec::new());
    for host in Host::ALL {
        let actual = cost(history, host, &Policy::default(), &USUAL);
        if actual > 0.0 {
            hosts.push(for_host(history, host, actual, &mut rows, &mut page.notes));
        }
    }
    let table = Table::new(&["host", "policy", "saves", "share", "at_worst", "at_best"], rows);
    page.tables.push(Table { spare: &["at_best", "host"], ..table });
    let range = |pick: fn(&Assumptions) -> u64| {
        format!(
            "{} tokens ({} to {})",
            Tokens(pick(&USUAL)),
            Tokens(pick(&HOPEFUL)),
            Tokens(pick(&WARY))
        )
    };
    let caveat = format!(
        "This is an estimate, and cannot see the quality of answers. It assumes the same calls, and after each compaction a summary of {} and {} of files read again.",
        range(|it| it.summary),
        range(|it| it.reread)
    );
    page.notes
        .splice(0..0, history.footnotes().into_iter().chain((!hosts.is_empty()).then_some(caveat)));
    page.json = json!({"hosts": hosts, "unpriced": history.unpriced()});
    page
}

fn for_host(
    history: &History,
    host: Host,
    actual: f64,
    rows: &mut Vec<Vec<Cell>>,
    notes: &mut Vec<String>,
) -> Value {
    let savings = |choices: &[&Choice]| {
        let mut policy = Policy::default();
        choices.iter().for_each(|choice| (choice.apply)(&mut policy));
        let all =
            [USUAL, WARY, HOPEFUL].map(|assumed| actual - cost(history, host, &policy, &assumed));
        [all[0], all.into_iter().fold(f64::MAX, f64::min), all.into_iter().fold(f64::MIN, f64::max)]
    };
    let figures = |name: &str, [usual, worst, best]: [f64; 3]| json!({"policy": name, "saves_usd": usual, "share": usual / actual, "at_worst_usd": worst, "at_best_usd": best});
    let (choices, mut policies) = (choices(host), Vec::new());
    for choice in &choices {
        let saved @ [usual, worst, best] = savings(&[choice]);
        rows.push(vec![
            Cell::text(host.id()),
            Cell::text(&choice.name),
            Cell::Usd(Some(usual)),
            Cell::Share(usual / actual),
            Cell::Usd(Some(worst)),
            Cell::Usd(Some(best)),
        ]);
        policies.push(figures(&choice.name, saved));
    }

    // Each pick has to add something, and together they may lose under none of the assumptions.
    let (mut picked, mut saved) = (Vec::<&Choice>::new(), [0.0; 3]);
    for _ in 0..2 {
        let group = |choice: &Choice| choice.command.as_ref().map(|(group, _)| *group);
        let open = choices.iter().filter(|it| {
            group(it).is_some() && picked.iter().all(|other| group(other) != group(it))
        });
        let tried = open.map(|choice| (choice, savings(&[&picked[..], &[choice]].concat())));
        let good = tried.filter(|(_, [usual, worst, _])| {
            *worst >= 0.0 && usual - saved[0] >= actual * WORTHWHILE
        });
        if let Some((choice, together)) =
            good.max_by(|a, b| (a.1[0] + a.1[1]).total_cmp(&(b.1[0] + b.1[1])))
        {
            picked.push(choice);
            saved = together;
        }
    }
    let commands =
        Vec::from_iter(picked.iter().filter_map(|choice| Some(&*choice.command.as_ref()?.1)));
    let [usual, worst, best] = saved.map(|usd| usd / actual * 100.0);
    notes.push(match commands.len() {
        0 => format!("{host} cost {}. No setting is worth changing.", Dollars(actual)),
        _ => format!(
            "{host} cost {}. For about {usual:.0}% less ({worst:.0}% to {best:.0}%):",
            Dollars(actual)
        ),
    });
    notes.extend(commands.iter().map(|command| format!("  {command}")));
    if policies
        .iter()
        .any(|it| it["policy"] == "a 5-minute cache" && it["share"].as_f64() > Some(0.0))
    {
        notes.push("A 5-minute cache is cheaper here at list price only. On a subscription it can use far more of your limit, so it is not advised.".into());
    }
    let mut advice =
        figures(&Vec::from_iter(picked.iter().map(|it| &*it.name)).join(" and "), saved);
    advice["commands"] = json!(commands);
    json!({"host": host, "actual_usd": actual, "policies": policies, "advice": advice})
}
