//! `stash` and `edit`.

use std::{
    io::{IsTerminal, Read, stdin},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use octet_cli::{self as cli, Output};
use octet_common::{
    Home,
    text::{clip, count, printable_lines},
};
use serde::Serialize;

use super::{excerpt, summary::Summary};
use crate::{
    attic::Attic,
    evidence::{self, Evidence},
    format::{
        self,
        index::KINDS,
        item::{Item, TYPES, as_one_run},
        one_line,
    },
    writer::{Writer, masked, read_decisions, refuse_secrets, today},
};

const MAX_INPUT: u64 = 16 << 20;

/// Lists are as they were given, perhaps with commas inside a value.
pub struct Fields {
    pub slug: Option<String>,
    pub title: Option<String>,
    pub kind: Option<&'static str>,
    pub r#type: Option<&'static str>,
    pub hook: Option<String>,
    pub tags: Vec<String>,
    pub body: Option<Body>,
    pub files: Vec<String>,
    pub commands: Vec<String>,
    pub source_url: Option<String>,
    pub confidence: Option<&'static str>,
    pub decision_why: Option<String>,
    pub force: bool,
}

pub enum Body {
    Text(String),
    File(PathBuf),
    Stdin,
}

impl Fields {
    /// The texts besides the slug and the body that are stored as they are, each with its flag's name.
    fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        let flags = [
            ("title", self.title.as_slice()),
            ("hook", self.hook.as_slice()),
            ("tags", &self.tags),
            ("files", &self.files),
            ("source-url", self.source_url.as_slice()),
            ("decision-why", self.decision_why.as_slice()),
        ];
        flags.into_iter().flat_map(|(name, texts)| texts.iter().map(move |it| (name, it.as_str())))
    }

    fn change_more_than_the_body(&self) -> bool {
        self.texts().next().is_some()
            || self.kind.or(self.r#type).or(self.confidence).is_some()
            || !self.commands.is_empty()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stashed {
    #[serde(flatten)]
    item: Summary,
    updated: bool,
    appended: bool,
    index_line: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision_line: Option<String>,
    /// Of a command's output, the lines that matter most.
    #[serde(skip)]
    digest: Option<String>,
}

impl Output for Stashed {
    fn text(&self) -> String {
        let digest = self.digest.as_deref().unwrap_or_default();
        format!("{} -> {}\n{digest}", self.item.was("Stashed"), self.item.file)
    }
}

pub fn stash(home: &Home, attic: &Attic, fields: &Fields) -> Result<Stashed> {
    let name = fields.slug.as_ref().or(fields.title.as_ref());
    let name = name.ok_or_else(|| cli::usage("stash needs --slug or --title"))?;
    ensure!(!format::slug(name).is_empty(), "{name:?} has no letter or digit to make a slug of");
    let known_kind = attic.get(name)?.and_then(|item| item.one_of("kind", &KINDS));
    let kind = fields.kind.or(known_kind).unwrap_or("finding");
    let body = body(fields, kind, true)?.context("the body is empty; nothing was stashed")?;
    let is_decision = fields.kind == Some("decision") || fields.decision_why.is_some();

    // What can be refused is, before anything is created.
    let evidence = Evidence::new(&attic.project);
    apply(&evidence, fields, &mut Item::new(""), kind, &body)?;
    if is_decision {
        read_decisions(attic)?;
    }

    let mut writer = Writer::open(home, attic)?;
    let known = attic.get(name)?.map(Item::editable).transpose()?;
    let is_update = known.is_some();
    let mut item = known.unwrap_or_else(|| Item::new(&format::slug(name)));
    if item.archived {
        writer.shift(&mut item, false)?;
    }
    let kept_hook = is_update.then(|| hook_in_own_words(&writer, &item)).flatten();
    let kept_title = item.get("title");

    fill_in(&mut item, name, kind);
    fields.kind.inspect(|kind| item.set("kind", kind));
    item.set("date", &today());
    apply(&evidence, fields, &mut item, kind, &body)?;
    kept_title.inspect(|title| item.set("title", title));
    if is_update {
        item.append(&format!("Update {}", today()), &body);
    } else {
        item.body = body.clone();
    }
    evidence.stamp(&mut item);

    let hook = fields.hook.as_deref().map(format::hook).or(kept_hook);
    let hook = hook.unwrap_or_else(|| derived_hook(&item, &body));
    writer.index.remove(&item.slug);
    writer.save(&mut item, Some(&hook))?;

    let index_line = writer.index.get(&item.slug).map(|entry| entry.to_string());
    let why = fields.decision_why.as_ref().unwrap_or(&hook);
    let decision_line = is_decision.then(|| writer.decide(&item.title(), why)).transpose()?;
    writer.close()?;

    let earlier_lines = || item.body.lines().count() - body.lines().count();
    Ok(Stashed {
        item: Summary::of(attic, &item),
        updated: is_update,
        appended: is_update,
        index_line,
        decision_line,
        digest: (kind == "output").then(|| excerpt::digest(&item.body, earlier_lines())),
    })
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

pub fn edit(home: &Home, attic: &Attic, name: &str, fields: &Fields) -> Result<Summary> {
    let changes_fields = fields.change_more_than_the_body();
    let body = body(fields, fields.kind.unwrap_or(attic.require(name)?.kind()), !changes_fields)?;
    ensure!(body.is_some() || changes_fields, "the body is empty; nothing was changed");

    let evidence = Evidence::new(&attic.project);
    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.require(name)?.editable()?;
    fields.kind.inspect(|kind| item.set("kind", kind));
    for (key, given) in
        [("tags", &fields.tags), ("files", &fields.files), ("commands", &fields.commands)]
    {
        if !given.is_empty() {
            item.set_list(key, &[]);
        }
    }
    let kind = item.kind();
    apply(&evidence, fields, &mut item, kind, body.as_deref().unwrap_or_default())?;
    if !fields.files.is_empty() {
        evidence.stamp(&mut item);
    }
    item.body = body.unwrap_or(item.body);
    writer.save(&mut item, fields.hook.as_deref())?;
    if let Some(why) = &fields.decision_why {
        writer.decide(&item.title(), why)?;
    }
    writer.close()?;
    Ok(Summary::of(attic, &item))
}

/// A command's output cannot be reworded, so there secrets are masked and not refused.
fn body(fields: &Fields, kind: &str, may_read_stdin: bool) -> Result<Option<String>> {
    let source: Box<dyn Read> = match &fields.body {
        Some(Body::Text(text)) => Box::new(text.as_bytes()),
        Some(Body::File(path)) => Box::new(fs_err::File::open(path)?),
        Some(Body::Stdin) => Box::new(stdin()),
        None if may_read_stdin && !stdin().is_terminal() => Box::new(stdin()),
        None => return Ok(None),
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
    fields: &Fields,
    item: &mut Item,
    kind: &str,
    body: &str,
) -> Result<()> {
    let prose = if kind == "output" { "" } else { body };
    if !fields.force {
        let slug = fields.slug.as_deref().map(|slug| ("slug", slug));
        refuse_secrets(slug.into_iter().chain(fields.texts()).chain([("body", prose)]))?;
    }
    fields.title.as_ref().inspect(|title| item.set("title", &clip(&one_line(title), 200)));
    fields.r#type.inspect(|it| item.set("type", it));
    if let Some(confidence) = fields.confidence {
        item.set("confidence", confidence);
        match confidence {
            "verified" => item.set("verified_at", &today()),
            _ => item.unset("verified_at"),
        }
    }
    if let Some(url) = &fields.source_url {
        let is_web = url.starts_with("http://") || url.starts_with("https://");
        ensure!(is_web, "--source-url takes http or https");
        item.set("source_url", url);
    }

    let mut files = evidence.named(&fields.files)?;
    files.extend(evidence.mentioned(prose));
    let commands = fields.commands.iter().flat_map(|it| it.lines());
    item.extend_list("tags", format::split_at_commas(&fields.tags).map(format::slug), 30);
    item.extend_list("files", files, evidence::MAX_FILES);
    item.extend_list("commands", commands.map(|it| clip(&one_line(&masked(it)), 200)), 10);
    Ok(())
}
