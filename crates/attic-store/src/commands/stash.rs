//! `stash` and `edit`.

use std::io::{IsTerminal, Read, stdin};

use anyhow::{Context, Result, ensure};
use octet_common::{
    Home, cli,
    text::{clip, count, printable_lines},
};

use super::{Page, excerpt, fields, one_of, page};
use crate::{
    attic::Attic,
    evidence,
    format::{
        self,
        item::{CONFIDENCES, Item, KINDS, TYPES, as_one_run},
        one_line,
    },
    options::Options,
    writer::{Writer, refuse_secrets, today},
};

const MAX_INPUT: u64 = 16 << 20;
const SCANNED: [&str; 7] = ["slug", "title", "hook", "tags", "files", "source-url", "decision-why"];

pub fn stash(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let kind = one_of(options, "kind", &KINDS)?.unwrap_or("finding");
    let name = options
        .get("slug")
        .or(options.get("title"))
        .ok_or_else(|| cli::usage("stash needs --slug or --title"))?;
    ensure!(!format::slug(name).is_empty(), "{name:?} has no letter or digit to make a slug of");
    let body = body(options, kind, true)?.context("the body is empty; nothing was stashed")?;
    // What can be refused is, before anything is created.
    apply(attic, options, &mut Item::default(), kind, &body)?;

    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.get(name)?.unwrap_or_else(|| Item::parse(&format::slug(name), false, ""));
    let (is_update, title) = (!item.body.is_empty(), item.get("title").map(str::to_owned));
    if item.archived {
        writer.shift(&mut item, false)?;
    }
    item.set("title", &one_line(name).replace('-', " "));
    item.set("kind", kind);
    item.set("date", &today());
    item.set("confidence", "unverified");
    if item.get("type").is_none() {
        item.set("type", TYPES.into_iter().find(|it| *it == kind).unwrap_or("note"));
    }
    apply(attic, options, &mut item, kind, &body)?;
    title.inspect(|title| item.set("title", title));
    if is_update {
        item.append(&format!("Update {}", today()), &body)
    } else {
        item.body = body.clone()
    }
    evidence::stamp(&attic.project, &mut item);

    let start = if kind == "output" {
        format!("{}, {}", item.title(), count(body.lines().count() as u64, "line"))
    } else {
        clip(body.trim_start_matches(['#', ' ']), 400)
    };
    let hook = format::hook(options.get("hook").unwrap_or(&start));
    writer.index.remove(&item.slug);
    writer.save(&mut item, Some(&hook))?;
    if let Some(why) = options.get("decision-why").or((kind == "decision").then_some(&hook)) {
        writer.decide(Some(&format!(
            "{} · because {}",
            item.title(),
            one_line(why).trim_start_matches("because ")
        )))?;
    }
    writer.close()?;

    let mut text = format!("Stashed `attic:{0}` -> .attic/items/{0}.md", item.slug);
    if kind == "output" {
        text += &format!(
            "\n{}",
            excerpt::digest(&item.body, item.body.lines().count() - body.lines().count())
        );
    }
    let mut json = fields(attic, &item);
    json["updated"] = is_update.into();
    page(text, json)
}

pub fn edit(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let kind = one_of(options, "kind", &KINDS)?;
    let name = options.name()?;
    let changes_fields = SCANNED[1..]
        .iter()
        .chain(&["kind", "type", "confidence", "commands"])
        .any(|flag| options.has(flag));
    let body = body(options, kind.unwrap_or(attic.require(name)?.kind()), !changes_fields)?;
    ensure!(body.is_some() || changes_fields, "the body is empty; nothing was changed");

    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.require(name)?;
    kind.inspect(|kind| item.set("kind", kind));
    ["tags", "files", "commands"]
        .into_iter()
        .filter(|key| options.has(key))
        .for_each(|key| item.unset(key));
    let kind = item.kind();
    apply(attic, options, &mut item, kind, body.as_deref().unwrap_or_default())?;
    if options.has("files") {
        evidence::stamp(&attic.project, &mut item);
    }
    item.body = body.unwrap_or(item.body);
    writer.save(&mut item, options.get("hook"))?;
    writer.close()?;
    page(format!("Edited `attic:{}`", item.slug), fields(attic, &item))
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
    let text = match kind {
        "output" => {
            octet_secrets::mask(&printable_lines(&format::plain(&String::from_utf8_lossy(&bytes))))
                .0
        }
        _ => format::plain(
            &String::from_utf8(bytes).context("the body is not UTF-8; nothing was written")?,
        ),
    };
    let text = if kind == "output" { as_one_run(text.trim()) } else { text.trim().to_owned() };
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// Puts the flags into an item. Lists are added to.
fn apply(attic: &Attic, options: &Options, item: &mut Item, kind: &str, body: &str) -> Result<()> {
    if !options.has("force") {
        let flags =
            SCANNED.into_iter().flat_map(|name| options.all(name).map(move |text| (name, text)));
        refuse_secrets(flags.chain((kind != "output").then_some(("body", body))))?;
    }
    options.get("title").inspect(|title| item.set("title", &clip(&one_line(title), 200)));
    one_of(options, "type", &TYPES)?.inspect(|it| item.set("type", it));
    one_of(options, "confidence", &CONFIDENCES)?.inspect(|it| item.set("confidence", it));
    if let Some(url) = options.get("source-url") {
        ensure!(
            url.starts_with("http://") || url.starts_with("https://"),
            "--source-url takes http or https"
        );
        item.set("source_url", url);
    }
    let mut files = options
        .list("files")
        .map(|path| evidence::relative(&attic.project, path))
        .collect::<Result<Vec<_>>>()?;
    files.extend(evidence::mentioned(&attic.project, if kind == "output" { "" } else { body }));
    let commands =
        options.all("commands").map(|it| clip(&one_line(&octet_secrets::mask(it).0), 200));
    add(item, "tags", options.list("tags").map(format::slug), 30);
    add(item, "files", files, evidence::MAX_FILES);
    add(item, "commands", commands, 10);
    Ok(())
}

pub fn add(item: &mut Item, key: &str, values: impl IntoIterator<Item = String>, most: usize) {
    let mut all = item.list(key);
    let known = all.len();
    for value in values {
        if all.len() < most && !value.is_empty() && !all.contains(&value) {
            all.push(value);
        }
    }
    if all.len() > known || (key == "tags" && !item.to_text().contains("\ntags:")) {
        item.set_list(key, &all);
    }
}
