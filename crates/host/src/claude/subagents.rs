//! Which model a subagent would run on, and where its definition lies.

use std::path::{Path, PathBuf};

use octet_common::files;
use octet_pricing::{Prices, canonical_id};
use serde::Deserialize;

use crate::control::{NamedModel, ReadKey, SubagentModels};

const SMALLER_FAMILIES: [Family; 2] = [Family::Sonnet, Family::Haiku];
/// The model of an agent that runs on its parent's.
const INHERIT: &str = "inherit";
/// How deep definitions are looked for, since links may form a loop.
const MAX_DEPTH: u32 = 4;

/// A subagent that is about to start, and what the running host's variables and settings say about models.
#[derive(Deserialize)]
pub struct Agent {
    /// The name of its definition.
    kind: String,
    provider: Provider,
    /// The model that the call names.
    model: Option<String>,
    parent_model: String,
    role: Role,
    project: PathBuf,
    subagent_model: Option<String>,
    force_subagent_model: Option<String>,
    no_small_models: Option<String>,
    workflow_model: Option<String>,
    fable_model: Option<String>,
    opus_model: Option<String>,
    sonnet_model: Option<String>,
    haiku_model: Option<String>,
    /// The host runs an agent on its parent's model in place of one that is not listed here.
    available_models: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Provider {
    Engine,
    Project,
    User,
    /// A plugin, a flag or an administrator.
    #[serde(other)]
    Other,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Subagent,
    Teammate,
    Workflow,
    Fork,
    Resumed,
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Fable,
    Opus,
    Sonnet,
    Haiku,
}

impl Family {
    const ALL: [Family; 4] = [Family::Fable, Family::Opus, Family::Sonnet, Family::Haiku];

    fn name(self) -> &'static str {
        match self {
            Family::Fable => "fable",
            Family::Opus => "opus",
            Family::Sonnet => "sonnet",
            Family::Haiku => "haiku",
        }
    }

    fn of(model: &str) -> Option<Family> {
        let id = canonical_id(model);
        Family::ALL.into_iter().find(|family| id.contains(family.name()))
    }
}

#[derive(PartialEq)]
struct Definition {
    model: Option<String>,
}

impl Agent {
    pub fn models(&self, user_folder: &Path, read_key: ReadKey) -> Option<SubagentModels> {
        if !self.takes_another_model() {
            return None;
        }
        let own = match &self.model {
            Some(model) => Some(model.clone()),
            None => self.definition(user_folder, read_key)?.model,
        };
        let present = self.present_model(own.as_deref())?;
        let smaller = SMALLER_FAMILIES.into_iter().filter_map(|family| {
            let id = self.model_of(family)?;
            let is_a_change = Family::of(&present) != Some(family) && self.allows(&id);
            is_a_change.then_some(NamedModel { family: family.name(), id })
        });
        Some(SubagentModels { smaller: smaller.collect(), present })
    }

    fn takes_another_model(&self) -> bool {
        if value(&self.force_subagent_model).or(value(&self.no_small_models)).is_some() {
            return false;
        }
        match self.role {
            Role::Subagent | Role::Teammate => true,
            Role::Workflow => value(&self.workflow_model).is_none(),
            Role::Fork | Role::Resumed => false,
        }
    }

    /// In the host's order: its own, `CLAUDE_CODE_SUBAGENT_MODEL`, the parent's.
    fn present_model(&self, own: Option<&str>) -> Option<String> {
        let name = own.or(value(&self.subagent_model)).unwrap_or(INHERIT);
        let id = canonical_id(name);
        let alias = Family::ALL.into_iter().find(|family| family.name() == id);
        // The name of the parent's own family means the parent's very model.
        if id == INHERIT || (alias.is_some() && alias == Family::of(&self.parent_model)) {
            return Some(self.parent_model.clone());
        }
        let model = match alias {
            Some(family) => self.model_of(family)?,
            None => name.to_owned(),
        };
        self.allows(&model).then_some(model)
    }

    fn definition(&self, user_folder: &Path, read_key: ReadKey) -> Option<Definition> {
        // A team has a default model of its own.
        if self.role == Role::Teammate {
            return None;
        }
        let folder = match self.provider {
            Provider::Engine => return self.built_in(),
            Provider::Other => return None,
            Provider::User => user_folder.to_owned(),
            Provider::Project => self.project.join(".claude"),
        };
        let mut found = definitions_in(&folder.join("agents"), &self.kind, MAX_DEPTH, read_key);
        found.dedup();
        found.pop().filter(|_| found.is_empty())
    }

    fn built_in(&self) -> Option<Definition> {
        let model = match (self.kind.as_str(), Family::of(&self.parent_model)) {
            ("general-purpose", _) => None,
            ("Plan", _) | ("Explore", Some(Family::Sonnet | Family::Haiku)) => Some(INHERIT),
            ("Explore", Some(Family::Opus | Family::Fable)) => Some(Family::Opus.name()),
            _ => return None,
        };
        Some(Definition { model: model.map(str::to_owned) })
    }

    fn model_of(&self, family: Family) -> Option<String> {
        let own = match family {
            Family::Fable => &self.fable_model,
            Family::Opus => &self.opus_model,
            Family::Sonnet => &self.sonnet_model,
            Family::Haiku => &self.haiku_model,
        };
        value(own).or_else(|| Prices::newest_id_of(family.name())).map(str::to_owned)
    }

    /// A family's name allows all its models, unless the list also names some of them.
    fn allows(&self, model: &str) -> bool {
        let Some(available) = &self.available_models else { return true };
        let family = Family::of(model);
        let related = available.iter().filter(|entry| Family::of(entry) == family);
        let mut related = Vec::from_iter(related.map(|entry| canonical_id(entry)));
        related.dedup();
        related.contains(&canonical_id(model))
            || family.is_some_and(|family| related == [family.name()])
    }
}

/// A definition goes by the name in its front matter, whatever its file is called.
fn definitions_in(folder: &Path, name: &str, depth: u32, read_key: ReadKey) -> Vec<Definition> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()) {
        if path.is_dir() && depth > 0 {
            found.extend(definitions_in(&path, name, depth - 1, read_key));
        } else if path.is_file() && path.extension() == Some("md".as_ref()) {
            let text = files::read_text(&path).ok().flatten().unwrap_or_default();
            if read_key(&text, "name").as_deref() == Some(name) {
                found.push(Definition { model: read_key(&text, "model") });
            }
        }
    }
    found
}

/// The host takes an empty variable for one that is not set.
fn value(variable: &Option<String>) -> Option<&str> {
    variable.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
