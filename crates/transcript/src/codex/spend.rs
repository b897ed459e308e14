//! Codex's rows, for a long scan.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{Counts, Info, Payload, Row};
use crate::{
    bill::{Charge, Payer},
    lines::{after, has, row},
    spend::Sheet,
};

#[derive(Default)]
pub(crate) struct Reader {
    has_meta: bool,
    has_records: bool,
    model: String,
    total: Option<Counts>,
    /// No tool's output and no end of a turn has followed the last record, so it may be a compaction's.
    is_open: bool,
}

impl Reader {
    pub fn take(&mut self, line: &[u8], name: &str, sheet: &mut Sheet) {
        let head = &line[..line.len().min(300)];
        let field = |text: Option<&[u8]>| {
            Some(String::from_utf8_lossy(text?.split(|byte| *byte == b'"').next()?).into_owned())
        };
        if has!(head, "_call_output\"") {
            self.is_open = false;
            let call = field(after!(line, r#""call_id":""#)).unwrap_or_default();
            sheet.output(&call, after!(line, r#""output":"#).unwrap_or_default());
        } else if has!(head, "\"function_call\"", "\"custom_tool_call\"") {
            sheet.tools.extend(
                field(after!(line, r#""call_id":""#)).zip(field(after!(line, r#""name":""#))),
            );
        } else if !self.has_meta && has!(line, "\"session_meta\"") {
            self.has_meta = row::<Row<Value>>(line)
                .filter(|row| row.r#type == "session_meta")
                .map(|row| meta(&row.payload, sheet))
                .is_some();
        } else if has!(
            line,
            "\"token_",
            "\"turn_context\"",
            "\"task_",
            "\"user_message\"",
            "\"compacted\""
        ) {
            row::<Row<Payload>>(line).and_then(|row| self.event(row, name, sheet));
        }
    }

    fn event(
        &mut self,
        Row { r#type, timestamp, payload }: Row<Payload>,
        name: &str,
        sheet: &mut Sheet,
    ) -> Option<()> {
        let payer = if sheet.spend.is_subagent { Payer::Subagent } else { Payer::Main };
        let charge = |model: &str, counts: Counts| {
            let at = timestamp.and_then(|text| text.parse().ok());
            Some(Charge {
                at,
                model: model.to_owned(),
                usage: counts.usage(),
                payer,
                ..Charge::default()
            })
            .filter(|it| it.usage.total() > 0)
        };
        let thread = if self.has_meta { &sheet.spend.session } else { name }.to_owned();
        match (r#type, payload.r#type.as_deref()) {
            ("token_usage_record", _) => {
                (self.has_records, self.is_open) = (true, true);
                let charge = charge(payload.model.as_ref().unwrap_or(&self.model), payload.usage?)?;
                sheet.call(
                    &payload.response_id.unwrap_or_else(|| format!("{thread} {charge:?}")),
                    None,
                    charge,
                );
            }
            ("event_msg", Some("token_count")) => {
                let Info { total_token_usage: total, last_token_usage: last, .. } = payload.info?;
                let before = std::mem::replace(&mut self.total, total);
                if total.is_some() && before == total {
                    return None;
                }
                let charge = charge(&self.model, last.or_else(|| Some(total?.less(before)))?)
                    .filter(|_| !self.has_records)?;
                let counters = format!(
                    "{:?}",
                    [total, last].map(|it| it.map(|counts| counts.usage().counts()))
                );
                sheet.call(
                    &format!("{thread} {counters}"),
                    Some(xxh3_64(counters.as_bytes())),
                    charge,
                );
            }
            ("event_msg", Some("task_started" | "user_message")) => {
                (self.is_open, sheet.lead.prompted) = (false, true);
            }
            ("event_msg", Some("task_complete")) => self.is_open = false,
            ("turn_context", _) => self.model = payload.model?,
            ("compacted", _) => {
                if std::mem::take(&mut self.is_open)
                    && let Some(call) = sheet.spend.calls.last_mut()
                {
                    call.charge.payer = Payer::Compaction;
                    sheet.lead.prompted |= std::mem::take(&mut call.lead).prompted;
                }
                sheet.compaction();
            }
            _ => {}
        }
        Some(())
    }
}

fn meta(meta: &Value, sheet: &mut Sheet) {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let (spend, agent) = (&mut sheet.spend, &meta["source"]["subagent"]);
    spend.session = text(&meta["id"]).unwrap_or_default();
    spend.parent =
        text(&agent["thread_spawn"]["parent_thread_id"]).or(text(&meta["forked_from_id"]));
    spend.is_subagent = !agent.is_null();
    spend.project = text(&meta["cwd"]).unwrap_or_default();
    sheet.branch = text(&meta["git"]["branch"]).unwrap_or_default();
}
