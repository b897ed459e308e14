//! The hosts' long-term memory, which is Markdown files of theirs. It is only ever read here.

use anyhow::{Result, bail};
use octet_common::files;
use octet_host::Host;
use serde_json::json;

use crate::{Page, notebook::Notebook};

const INDEX: &str = "MEMORY.md";

pub fn index(notebook: &Notebook) -> Result<Page> {
    let (mut parts, mut json) = (Vec::new(), Vec::new());
    for host in Host::ALL {
        let path = notebook.memory_folder(host)?.join(INDEX);
        if let Some(text) = files::read_text(&path)? {
            let text = octet_secrets::mask(text.trim()).0;
            parts.push(format!("{host}'s memory, {}:\n{text}", path.display()));
            json.push(json!({ "host": host, "path": path.to_string_lossy(), "text": text }));
        }
    }
    if parts.is_empty() {
        bail!("neither host has a {INDEX} for {}", notebook.place.project.display());
    }
    Ok(Page { text: parts.join("\n\n"), json: json.into() })
}
