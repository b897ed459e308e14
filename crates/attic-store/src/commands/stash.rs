//! `stash` and `edit`.

use std::io::{IsTerminal, Read, stdin};

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_common::{
    Home,
    text::{clip, count, printable_lines},
};
use serde_json::json;

use super::{Page, editable, excerpt, extend, fields, one_of, page};
use crate::{
    attic::Attic,
    evidence::{self, Evidence},
    format::{
        self,
        item::{CONFIDENCES, Item, KINDS, TYPES, as_one_run},
        one_line,
    },
    options::Options,
    writer::{Writer, masked, read_decisions, refuse_secrets, today},
};

const MAX_INPUT: u64 = 16 << 20;
const SCANNED: [&str; 7] = ["slug", "title", "hook", "tags", "files", "source-url", "decision-why"];

pub fn stash(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let named_kind = one_of(options, "kind", &KINDS)?;
    let name = options.get("slug").or(options.get("title"));
    let name = name.ok_or_else(|| cli::usage("stash needs --slug or --title"))?;
    ensure!(!format::slug(name).is_empty(), "{name:?} has no letter or digit to make a slug of");
    let known_kind = attic.get(name)?.and_then(|item| item.one_of("kind", &KINDS));
    let kind = named_kind.or(known_kind).unwrap_or("finding");
    let body = body(options, kind, true)?.context("the body is empty; nothing was stashed")?;
    let is_decision = named_kind == Some("decision") || options.has("decision-why");

    // What can be refused is, before anything is created.
    let evidence = Evidence::new(&attic.project);
    apply(&evidence, options, &mut Item::new(""), kind, &body)?;
    if is_decision {
        read_decisions(attic)?;
    }

    let mut writer = Writer::open(home, attic)?;
    let known = attic.get(name)?.map(editable).transpose()?;
    let is_update = known.is_some();
    let mut item = known.unwrap_or_else(|| Item::new(&format::slug(name)));
    if item.archived {
        writer.shift(&mut item, false)?;
    }
    let kept_hook = is_update.then(|| hook_in_own_words(&writer, &item)).flatten();
    let kept_title = item.get("title");

    fill_in(&mut item, name, kind);
    named_kind.inspect(|kind| item.set("kind", kind));
    item.set("date", &today());
    apply(&evidence, options, &mut item, kind, &body)?;
    kept_title.inspect(|title| item.set("title", title));
    if is_update {
        item.append(&format!("Update {}", today()), &body);
    } else {
        item.body = body.clone();
    }
    evidence.stamp(&mut item);

    let hook = options.get("hook").map(format::hook).or(kept_hook);
    let hook = hook.unwrap_or_else(|| derived_hook(&item, &body));
    writer.index.remove(&item.slug);
    writer.save(&mut item, Some(&hook))?;

    let mut json = fields(attic, &item);
    let index_line = writer.index.get(&item.slug).map(|entry| entry.to_string());
    extend(
        &mut json,
        json!({"updated": is_update, "appended": is_update, "indexLine": index_line}),
    );
    if is_decision {
        let why = one_line(options.get("decision-why").unwrap_or(&hook));
        let line = writer.decide(&item.title(), why.trim_start_matches("because "))?;
        json["decisionLine"] = line.into();
    }
    writer.close()?;

    let mut text = format!("Stashed `attic:{0}` -> .attic/items/{0}.md", item.slug);
    if kind == "output" {
        let earlier = item.body.lines().count() - body.lines().count();
        text += &format!("\n{}", excerpt::digest(&item.body, earlier));
    }
    page(text, json)
}

/// Gives the fields that an item lacks their defaults.
fn fill_in(item: &mut Item, name: &str, kind: &str) {
    let title = one_line(name).replace('-', " ");
    let r#type = TYPES.into_iter().find(|it| *it == kind).unwrap_or("note");
    let defaults =
        [("title", &*title), ("kind", kind), ("type", r#type), ("confidence", "unverified")];
    for (key, value) in defaults {
        if item.get(key).is_none() {
            item.set(key, value);
        }
    }
    if item.list("tags").is_empty() {
        item.set_list("tags", &[]);
    }
}

fn derived_hook(item: &Item, text: &str) -> String {
    format::hook(&match item.kind() {
        "output" => format!("{}, {}", item.title(), count(text.lines().count() as u64, "line")),
        _ => clip(text.trim_start_matches(['#', ' ', '\n']), 400),
    })
}

/// A hook that somebody wrote outlasts an update. One that was derived follows the newest text.
fn hook_in_own_words(writer: &Writer, item: &Item) -> Option<String> {
    let hook = item.hook(writer.index.get(&item.slug));
    let is_derived = match item.kind() {
        "output" => hook.ends_with(" line") || hook.ends_with(" lines"),
        _ => {
            let start = hook.trim_end_matches('…');
            item.sections().any(|text| derived_hook(item, text).starts_with(start))
        }
    };
    (!is_derived).then_some(hook)
}

pub fn edit(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let kind = one_of(options, "kind", &KINDS)?;
    let name = options.name()?;
    let mut flags = SCANNED[1..].iter().chain(&["kind", "type", "confidence", "commands"]);
    let changes_fields = flags.any(|flag| options.has(flag));
    let body = body(options, kind.unwrap_or(attic.require(name)?.kind()), !changes_fields)?;
    ensure!(body.is_some() || changes_fields, "the body is empty; nothing was changed");

    let evidence = Evidence::new(&attic.project);
    let mut writer = Writer::open(home, attic)?;
    let mut item = editable(attic.require(name)?)?;
    kind.inspect(|kind| item.set("kind", kind));
    for list in ["tags", "files", "commands"].into_iter().filter(|list| options.has(list)) {
        item.set_list(list, &[]);
    }
    let kind = item.kind();
    apply(&evidence, options, &mut item, kind, body.as_deref().unwrap_or_default())?;
    if options.has("files") {
        evidence.stamp(&mut item);
    }
    item.body = body.unwrap_or(item.body);
    writer.save(&mut item, options.get("hook"))?;
    if let Some(why) = options.get("decision-why") {
        writer.decide(&item.title(), one_line(why).trim_start_matches("because "))?;
    }
    writer.close()?;

    let mut json = fields(attic, &item);
    json["edited"] = true.into();
    page(format!("Edited `attic:{}`", item.slug), json)
}

/// A command's output cannot be reworded, so there secrets are masked and not refused.
fn body(options: &Options, kind: &str, may_read_stdin: bool) -> Result<Option<String>> {
    let source: Box<dyn Read> = match (options.get("body"), options.get("body-file")) {
        (Some(text), _) => Box::new(text.as_bytes()),
        (None, Some("-")) => Box::new(stdin()),
        (None, Some(path)) => Box::new(fs_err::File::open(path)?),
        (None, None) if may_read_stdin && !stdin().is_terminal() => Box::new(stdin()),
        (None, None) => return Ok(None),
    };
    let mut bytes = Vec::new();
    source.take(MAX_INPUT + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_INPUT, "the body is over 16 MB; nothing was written");

    let text = if kind == "output" {
        let printable = printable_lines(&format::plain(&String::from_utf8_lossy(&bytes)));
        as_one_run(masked(&printable).trim())
    } else {
        let text =
            String::from_utf8(bytes).context("the body is not UTF-8; nothing was written")?;
        format::plain(&text).trim().to_owned()
    };
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// Puts the flags into an item. Lists are added to.
fn apply(
    evidence: &Evidence,
    options: &Options,
    item: &mut Item,
    kind: &str,
    body: &str,
) -> Result<()> {
    let prose = if kind == "output" { "" } else { body };
    if !options.has("force") {
        let flags =
            SCANNED.into_iter().flat_map(|name| options.all(name).map(move |text| (name, text)));
        refuse_secrets(flags.chain([("body", prose)]))?;
    }
    options.get("title").inspect(|title| item.set("title", &clip(&one_line(title), 200)));
    one_of(options, "type", &TYPES)?.inspect(|it| item.set("type", it));
    if let Some(confidence) = one_of(options, "confidence", &CONFIDENCES)? {
        item.set("confidence", confidence);
        match confidence {
            "verified" => item.set("verified_at", &today()),
            _ => item.unset("verified_at"),
        }
    }
    if let Some(url) = options.get("source-url") {
        let is_web = url.starts_with("http://") || url.starts_with("https://");
        ensure!(is_web, "--source-url takes http or https");
        item.set("source_url", url);
    }

    let mut files = named_files(evidence, options)?;
    files.extend(evidence.mentioned(prose));
    let commands = options.all("commands").flat_map(str::lines);
    item.extend_list("tags", options.list("tags").map(format::slug), 30);
    item.extend_list("files", files, evidence::MAX_FILES);
    item.extend_list("commands", commands.map(|it| clip(&one_line(&masked(it)), 200)), 10);
    Ok(())
}

pub fn named_files(evidence: &Evidence, options: &Options) -> Result<Vec<String>> {
    options.list("files").map(|path| evidence.relative(path)).collect()
}
