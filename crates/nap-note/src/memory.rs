//! The hosts' long-term memory, which is Markdown files of theirs. It is only ever read here.

use anyhow::{Result, ensure};
use octet_common::files;
use octet_host::Host;
use serde::Serialize;

use crate::notebook::Notebook;

const INDEX: &str = "MEMORY.md";

#[derive(Serialize)]
pub struct Index {
    host: Host,
    path: String,
    text: String,
}

impl Index {
    pub fn text(&self) -> String {
        format!("{}'s memory, {}:\n{}", self.host, self.path, self.text)
    }
}

pub fn indexes(notebook: &Notebook) -> Result<Vec<Index>> {
    let mut found = Vec::new();
    for host in Host::ALL {
        let path = notebook.memory_folder(host)?.join(INDEX);
        if let Some(text) = files::read_text(&path)? {
            let text = octet_secrets::mask(text.trim()).0;
            found.push(Index { host, path: path.display().to_string(), text });
        }
    }
    let project = notebook.place.project.display();
    ensure!(!found.is_empty(), "neither host has a {INDEX} for {project}");
    Ok(found)
}
