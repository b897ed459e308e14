//! What a live log has been billed since a saved place.

use anyhow::Result;
use octet_pricing::Usage;
use serde::{Deserialize, Serialize};

use super::meter::Meter;
use crate::{
    log::{Cursor, Transcript},
    record::{Payer, Record, Response},
};

/// A response's further rows come soon after its first, with at most its advisors between.
const OPEN_RESPONSES: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tab {
    /// `None` at the start of the log.
    cursor: Option<Cursor>,
    /// The keys of the latest responses, each with the usage that has been passed on.
    open: Vec<(u64, Usage)>,
}

pub enum Item {
    /// `billed` is what an earlier reading has passed on of the same response.
    Call {
        response: Box<Response>,
        billed: Option<Usage>,
    },
    Compaction,
}

impl Tab {
    pub fn from(cursor: Cursor) -> Tab {
        Tab { cursor: Some(cursor), open: Vec::new() }
    }

    pub fn offset(&self) -> u64 {
        self.cursor.as_ref().map_or(0, Cursor::offset)
    }

    /// Each call since the last reading, once, with the largest usage that its rows show.
    pub fn read_on(&mut self, log: &Transcript) -> Result<Vec<Item>> {
        let mut cursor = self.cursor.clone().unwrap_or_else(|| log.cursor(0));
        let mut items = Vec::new();
        log.follow(&mut cursor, Meter::KINDS, |record| match record {
            Record::Response(response) => self.take(Box::new(response), &mut items),
            Record::Compaction(compaction) => {
                if let (true, Some(Item::Call { response, .. })) =
                    (compaction.owns_last_response, items.last_mut())
                {
                    response.payer = Payer::Compaction;
                }
                items.push(Item::Compaction);
            }
            _ => {}
        })?;
        self.cursor = Some(cursor);
        Ok(items)
    }

    fn take(&mut self, response: Box<Response>, items: &mut Vec<Item>) {
        let Some((_, known)) = self.open.iter_mut().find(|(key, _)| *key == response.key) else {
            if self.open.len() == OPEN_RESPONSES {
                self.open.remove(0);
            }
            self.open.push((response.key, response.usage));
            return items.push(Item::Call { response, billed: None });
        };
        if response.usage.total() < known.total() {
            return;
        }
        let billed = Some(std::mem::replace(known, response.usage));
        let earlier_row = items.iter_mut().rev().find_map(|item| match item {
            Item::Call { response: earlier, .. } if earlier.key == response.key => Some(earlier),
            _ => None,
        });
        match earlier_row {
            Some(earlier) => *earlier = response,
            None => items.push(Item::Call { response, billed }),
        }
    }
}
