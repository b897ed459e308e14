//! The context of the largest sessions, call by call.

use std::collections::HashMap;

use octet_common::{Dollars, Tokens};
use octet_ledger::{Call, History, Sum};
use octet_transcript::cache::{Cause, Miss};

use super::markup::escape;
use crate::views::rows::minute;

const LARGE: u64 = 100_000;
const MAX_CURVES: usize = 12;

pub fn section(history: &History) -> String {
    let is_large = |thread: &Vec<&Call>| thread.iter().any(|call| call.usage.total() >= LARGE);
    let mut large = Vec::from_iter(history.threads().filter(is_large));
    if large.is_empty() {
        return String::new();
    }
    let mut sessions: HashMap<&str, Sum> = HashMap::new();
    for call in history.calls() {
        sessions.entry(&history.log(call).session).or_default().add(call);
    }
    let session_of = |thread: &[&Call]| sessions[history.log(thread[0]).session.as_str()];
    large.sort_by(|a, b| session_of(b).usd.total_cmp(&session_of(a).usd));

    let curves = large.iter().take(MAX_CURVES).map(|it| curve(history, it, session_of(it)));
    format!(
        "<p>The context at each call, for the most expensive {} of {} sessions over 100k tokens. A dashed line is a compaction, and a dot a cold resume.</p>\n<div class=\"curves\">\n{}</div>\n",
        large.len().min(MAX_CURVES),
        large.len(),
        String::from_iter(curves),
    )
}

/// `sum` is the whole session's, with its subagents and compactions, as the table of sessions has it.
fn curve(history: &History, thread: &[&Call], sum: Sum) -> String {
    let peak = thread.iter().map(|call| call.usage.total()).max().unwrap_or(1);
    let (mut points, mut marks) = (String::new(), String::new());
    for ((index, call), miss) in thread.iter().enumerate().zip(history.misses(thread)) {
        let x = 40.0 + 354.0 * index as f64 / (thread.len() - 1).max(1) as f64;
        let y = 110.0 - 100.0 * call.usage.total() as f64 / peak as f64;
        points += &format!("{x:.1},{y:.1} ");
        if call.compacted {
            marks += &format!(
                "<line class=\"compaction\" x1=\"{x:.1}\" x2=\"{x:.1}\" y1=\"10\" y2=\"110\"/>"
            );
        }
        if let Some(Miss { cause: Cause::Expired(pause), .. }) = miss {
            marks += &format!(
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\"><title>After {pause}: {}</title></circle>",
                Dollars(call.usd.unwrap_or(0.0))
            );
        }
    }
    let caption = escape(&format!(
        "{} · {} · {} calls, {}",
        history.caption(history.log(thread[0])).within(60),
        minute(thread[0].at),
        sum.calls,
        Dollars(sum.usd)
    ));
    format!(
        "<figure><svg viewBox=\"0 0 400 116\" role=\"img\" aria-label=\"{caption}\"><text y=\"14\">{}</text><text y=\"113\">0</text><line x1=\"40\" x2=\"394\" y1=\"110\" y2=\"110\"/><polyline points=\"{points}\"/>{marks}</svg><figcaption>{caption}</figcaption></figure>\n",
        Tokens(peak)
    )
}
