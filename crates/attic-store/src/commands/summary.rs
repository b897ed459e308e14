//! What several commands say about an item.

use serde::Serialize;

use crate::{
    attic::Attic,
    evidence::{Evidence, Freshness},
    format::item::Item,
    writer::masked,
};

#[derive(Serialize)]
pub struct Summary {
    pub slug: String,
    pub handle: String,
    pub title: String,
    pub kind: Option<String>,
    pub date: Option<String>,
    tags: Vec<String>,
    pub pinned: bool,
    pub archived: bool,
    pub files: Vec<String>,
    pub file: String,
    path: String,
}

impl Summary {
    pub fn of(attic: &Attic, item: &Item) -> Summary {
        let shelf = if item.archived { "archive" } else { "items" };
        Summary {
            slug: item.slug.clone(),
            handle: format!("attic:{}", item.slug),
            title: masked(&item.title()),
            kind: item.word("kind"),
            date: item.word("date"),
            tags: item.list("tags"),
            pinned: item.is_pinned(),
            archived: item.archived,
            files: item.list("files"),
            file: format!(".attic/{shelf}/{}.md", item.slug),
            path: attic.path(&item.slug, item.archived).display().to_string(),
        }
    }

    /// The line that says what was done to it.
    pub fn was(&self, verb: &str) -> String {
        format!("{verb} `{}`", self.handle)
    }
}

/// Its freshness, under the names that Attic gives to the parts.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    pub status: &'static str,
    reason: String,
    changed_files: Vec<String>,
    missing_files: Vec<String>,
    recorded_revision: Option<String>,
    current_revision: Option<String>,
}

impl Judgement {
    pub fn of(evidence: &Evidence, item: &Item, freshness: Freshness) -> Judgement {
        Judgement {
            status: freshness.status.name(),
            reason: freshness.why,
            changed_files: freshness.changed,
            missing_files: freshness.missing,
            recorded_revision: item.revision(),
            current_revision: evidence.current_revision().map(str::to_owned),
        }
    }
}
