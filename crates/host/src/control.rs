//! How Octet can act on a running session of a host.

use std::path::{Path, PathBuf};

use octet_common::SessionId;
use serde_json::Value;

/// A way to start a compaction from outside the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteKind {
    /// Octet's mod asks the host.
    Mod,
    /// `/compact` is typed into the host's tmux pane.
    Tmux,
    /// A call to the daemon that runs the session.
    Daemon,
    /// The same call, through the sidecar that an app has started in the host's place.
    Sidecar,
}

/// Who has called a tool of an MCP server.
pub enum Caller<'a> {
    Session {
        id: &'a str,
        is_subagent: bool,
    },
    /// The host gives the server the call's id, and only a hook the session that made it.
    Call(&'a str),
}

/// A session that the host has loaded.
pub struct OpenSession {
    pub id: SessionId,
    /// As [`crate::Adapter::window`] would say in it.
    pub window: Option<String>,
}

/// The model that a subagent would run on, and those that it could be given instead.
pub struct SubagentModels {
    pub present: String,
    /// The mildest step down comes first.
    pub smaller: Vec<NamedModel>,
}

pub struct NamedModel {
    pub family: &'static str,
    /// A whole id, since the host may read a family's name as a model with another price.
    pub id: String,
}

/// Reads the value of exactly this key from a text's front matter.
pub type ReadKey = fn(text: &str, key: &str) -> Option<String>;

/// The files in a folder that have this ending.
pub(crate) fn files_in(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    paths.filter(|path| path.extension().is_some_and(|it| it == ending)).collect()
}

pub trait Control {
    fn routes(&self) -> &'static [RouteKind];

    /// Its sessions usually run in a daemon, which other programs can call.
    fn has_daemon(&self) -> bool {
        self.routes().contains(&RouteKind::Daemon)
    }

    /// Why none of them may reach a session.
    fn why_unreachable(&self) -> &'static str;

    fn daemon_socket(&self) -> Option<PathBuf>;

    /// By the host's own records. One that cannot be read is left out.
    fn open_sessions(&self) -> Vec<OpenSession>;

    /// For a hook: the session ends with this answer, before any route could act.
    fn exits_after_the_answer(&self) -> bool;

    /// `None` unless the `_meta` of a tool's call is this host's.
    fn caller<'a>(&self, meta: &'a Value) -> Option<Caller<'a>>;

    /// `agent` is what the host's mod reports of one that is about to start. `None` if its model
    /// cannot be told or cannot be changed.
    fn subagent_models(&self, agent: &Value, read_key: ReadKey) -> Option<SubagentModels>;
}
