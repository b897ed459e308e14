//! The one question that the mod asks before a prompt meets a cold cache.

use anyhow::Result;
use octet_common::Tokens;
use octet_notes::{Change, Store, handoff};
use octet_policy::{compaction, gate::Verdict};
use octet_session::{
    Session,
    envelope::{Answer, Choice, Orders, Question, Shrink, When},
    journal::Action,
};
use octet_transcript::{HANDOFF_TAG, Transcript};

use crate::{NAME, after_stop, memory::Memory, rule, stop};

/// The question is due by the same rule as the hook's stop, and once in a break.
pub fn judge(session: &Session) -> Result<Orders> {
    let (rule, reading) = (rule::users(session), session.reading()?);
    if rule::by_age(&rule, reading, session.now) == Verdict::Pass {
        return Ok(Orders { pass: true, ..Orders::default() });
    }
    let is_due = !session.settings.is_off(NAME)
        && session.load::<Memory>().may_stop(reading)
        && rule::judge(&rule, &session.priced_gauge()?, session.now) == Verdict::Stop;
    Ok(Orders { measure_shed: is_due, ..Orders::default() })
}

pub fn question(session: &Session, shed_tokens: u64, prompt: &str) -> Result<Orders> {
    let (reading, pricing) = (session.reading()?, session.pricing()?);
    let tokens = reading.tokens.unwrap_or_default();
    let price = |tokens| pricing.show(pricing.cold(reading, tokens));
    let first = session.log()?.map_or(Ok(None), Transcript::first_prompt)?;
    let clean = compaction::floor(first, None) + Tokens::in_bytes(handoff::MAX_BYTES as u64).0;

    let mut choices =
        vec![Answer::new(Choice::GoOn, format!("Send as it is: about {}", price(tokens)))];
    if shed_tokens > 0 {
        let label = format!(
            "Shed {} tokens of old tool output and send: about {}",
            Tokens(shed_tokens),
            price(tokens.saturating_sub(shed_tokens))
        );
        choices.push(Answer::new(Choice::Shed, label));
    }
    let label =
        format!("Start clean from a handoff note and send: about {}", price(clean.min(tokens)));
    choices.push(Answer::new(Choice::Clean, label).numbered(3));
    let label = "Cancel: no cost, and your prompt goes back in the box";
    choices.push(Answer::refusing(label, "Not sent.").numbered(4));
    let text = format!(
        "{} {}This prompt would re-read {} tokens. What now?",
        stop::cache_state(reading, session.now),
        after_stop::only_the_word(prompt),
        Tokens(tokens)
    );
    Ok(Orders { question: Some(Question { text, choices }), ..Orders::default() })
}

/// A choice settles this break, so that the hook lets the prompt pass.
pub fn carry_out(session: &Session, choice: Choice) -> Result<Orders> {
    let orders = match choice {
        Choice::GoOn => Orders::default(),
        Choice::Shed => shrink(session, None)?,
        Choice::Clean => shrink(session, Some(start_clean(session)?))?,
        Choice::Cheaper | Choice::Cancel => return Ok(Orders::default()),
    };
    session.update(|memory: &mut Memory| {
        memory.stopped_after = session.reading()?.at;
        Ok(orders)
    })
}

/// The mod can have the host compact just before the prompt, unless auto-compaction is off.
fn shrink(session: &Session, handoff: Option<String>) -> Result<Orders> {
    let when = if session.gauge()?.compact_at.is_some() { When::BeforeRequest } else { When::Idle };
    let refusal = (when == When::Idle)
        .then(|| "Octet makes the context smaller first. Then press Enter to send.".to_owned());
    Ok(Orders { shrink: Some(Shrink { handoff, when }), refusal, ..Orders::default() })
}

fn start_clean(session: &Session) -> Result<String> {
    let (store, log) = (Store(session.home), session.log_file()?);
    let mut note =
        handoff::extract(store, store.new_id(), &log, session.folder(), &log.story()?, None)?;
    store.save(&mut note)?;
    // It is in use already, so no other session is to be offered it.
    store.change(&Change::Archive { id: note.id.clone() })?;
    session
        .record(Action::StartedClean { tokens: session.reading()?.tokens.unwrap_or_default() })?;
    let body = note.body.replace(&format!("</{HANDOFF_TAG}"), "</");
    Ok(format!(
        "<{HANDOFF_TAG}>\n{body}\n</{HANDOFF_TAG}>\nThe user has started clean. This handoff stands for the conversation so far, and their request follows."
    ))
}
