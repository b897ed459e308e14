//! The hosts' long-term memory, which is Markdown files of theirs. It is only ever read here.

use anyhow::{Result, bail};
use octet_common::{Host, files};
pub use octet_notes::memory_folder as folder;
use serde_json::json;

use crate::{Page, desk::Desk};

const INDEX: &str = "MEMORY.md";

pub fn index(desk: &Desk) -> Result<Page> {
    let (mut parts, mut json) = (Vec::new(), Vec::new());
    for host in Host::ALL {
        let path = folder(host, &desk.place.project)?.join(INDEX);
        if let Some(text) = files::read_text(&path)? {
            let text = octet_secrets::mask(text.trim()).0;
            parts.push(format!("{host}'s memory, {}:\n{text}", path.display()));
            json.push(json!({ "host": host, "path": path.to_string_lossy(), "text": text }));
        }
    }
    if parts.is_empty() {
        bail!("neither host has a {INDEX} for {}", desk.place.project.display());
    }
    Ok(Page { text: parts.join("\n\n"), json: json.into() })
}
