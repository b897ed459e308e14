//! Our MCP server in Codex's `config.toml`. No other key there is touched.

use std::path::Path;

use anyhow::{Context, Result};
use similar::{Algorithm, DiffOp, capture_diff_slices};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::{
    plan::{self, Change, Plan},
    plugin::{self, BINARY},
    skills::Spelling,
    target::is_read_only,
};

const SERVERS: &str = "mcp_servers";
const NAME: &str = "octet";

/// A file that ends up empty is removed, unless it `was_empty` before Octet came.
pub fn plan(path: &Path, wanted: Option<Spelling>, was_empty: bool, plan: &mut Plan) -> Result<()> {
    let shown = path.display();
    let refusal = || format!("nothing was changed, because {shown} needs fixing first");
    let before = plan::read(path).with_context(refusal)?;
    let old = before.as_deref().unwrap_or_default();
    let server = wanted.map(server).transpose()?;
    if server.is_none() && !old.contains(BINARY) {
        return Ok(());
    }
    let Some(new) = edit(old, server.as_ref()).with_context(refusal)? else {
        plan.todo.push(format!(
            "{shown} has another [{SERVERS}.{NAME}], so Codex did not get Octet's tools."
        ));
        return Ok(());
    };
    if new == old {
        return Ok(());
    }
    if is_read_only(path) {
        let what = server.map_or("Remove it at its source.".into(), |keys| {
            format!("Add this at its source:\n[{SERVERS}.{NAME}]\n{keys}")
        });
        plan.todo
            .push(format!("{shown} is read-only, and [{SERVERS}.{NAME}] was left alone. {what}"));
        return Ok(());
    }
    let verb = if server.is_some() { "registered" } else { "removed" };
    plan.done.extend([format!("Codex: {shown}"), format!("  {verb} the MCP server {NAME}")]);
    let after = Some(new).filter(|text| !text.is_empty() || was_empty || path.is_symlink());
    plan.changes.push(Change::Edit { path: path.to_owned(), before, after });
    Ok(())
}

/// Our server's command and arguments, as this text of the file has them.
pub fn registered(text: &str) -> Option<(String, Vec<String>)> {
    let config: DocumentMut = text.parse().ok()?;
    let server = config.get(SERVERS)?.get(NAME).filter(|server| is_ours(server))?;
    let args = server.get("args")?.as_array()?.iter().filter_map(|arg| arg.as_str());
    Some((server["command"].as_str()?.to_owned(), args.map(str::to_owned).collect()))
}

fn is_ours(server: &Item) -> bool {
    let command = server.get("command").and_then(Item::as_str).unwrap_or_default();
    Path::new(command).file_stem().is_some_and(|name| name == BINARY)
}

fn server(spelling: Spelling) -> Result<Table> {
    let ((command, args), mut table) = (plugin::server(spelling)?, Table::new());
    table["command"] = value(command);
    table["args"] = value(Array::from_iter(args));
    // Codex gives a server almost no environment.
    table["env_vars"] = value(Array::from_iter(["CODEX_HOME", "OCTET_HOME"]));
    // Or the model would see no rule on when to call them.
    table["omit_tools_from"] = value(Array::from_iter(["deferred"]));
    Ok(table)
}

/// `None` if the name is taken. Keys that the user has added to our table stay.
fn edit(file: &str, wanted: Option<&Table>) -> Result<Option<String>> {
    let text = file.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = text.parse()?;
    let unchanged = document.to_string();
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(implicit));
    let servers =
        servers.as_table_like_mut().with_context(|| format!("{SERVERS} is not a table"))?;
    match (servers.get(NAME).map(is_ours), wanted) {
        (Some(false), Some(_)) => return Ok(None),
        (Some(false) | None, None) => {}
        (Some(true), None) => drop(servers.remove(NAME)),
        (None, Some(keys)) => drop(servers.insert(NAME, Item::Table(keys.clone()))),
        (Some(true), Some(keys)) => {
            let server = servers.get_mut(NAME).expect("it was just seen");
            let plain = |item: &Item| item.to_string().split_whitespace().collect::<String>();
            for (key, item) in keys {
                if server.get(key).map(plain) != Some(plain(item)) {
                    server[key] = item.clone();
                }
            }
        }
    }
    let new = document.to_string();
    Ok(Some(if new == unchanged { file.to_owned() } else { in_the_style_of(file, new) }))
}

/// Gives an edited text the file's byte-order mark and line endings, which toml_edit does not keep.
pub fn in_the_style_of(file: &str, mut new: String) -> String {
    let text = file.trim_start_matches('\u{feff}');
    if text.contains("\r\n") {
        let (old, wanted) =
            (Vec::from_iter(text.split_inclusive('\n')), Vec::from_iter(new.lines()));
        let changes = capture_diff_slices(Algorithm::Myers, &Vec::from_iter(text.lines()), &wanted);
        let ended = |change: &DiffOp, place: usize, line: &str| {
            let kept = matches!(change, DiffOp::Equal { .. })
                .then(|| old[change.old_range().start + place]);
            kept.filter(|it| it.ends_with('\n')).map_or(format!("{line}\r\n"), str::to_owned)
        };
        let lines = |change| {
            wanted[DiffOp::new_range(change)]
                .iter()
                .enumerate()
                .map(move |(place, line)| ended(change, place, line))
        };
        new = changes.iter().flat_map(lines).collect();
    }
    if !text.ends_with('\n') && !text.is_empty() {
        new.truncate(new.trim_end_matches(['\r', '\n']).len());
    }
    format!("{}{new}", &file[..file.len() - text.len()])
}
