//! What Codex says of a window when it asks for the status line. Any of it may be missing.

use std::path::PathBuf;

use serde::Deserialize;

use super::Item;

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct State {
    pub thread: Thread,
    pub config: Config,
    pub(super) account: Account,
    pub(super) app: App,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Config {
    /// What Codex's own line would show.
    pub statusline_items: Vec<Item>,
    pub(super) profile: Option<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub id: String,
    pub name: Option<String>,
    pub model: Model,
    pub workspace: Workspace,
    pub usage: Usage,
    pub(super) agent: Agent,
    pub(super) approval: Option<Approval>,
    pub(super) permissions: Option<Permissions>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Model {
    pub id: Option<String>,
    pub(super) display_name: String,
    pub(super) provider: Option<String>,
    pub(super) reasoning_level: Option<String>,
    pub(super) service_tier_display_name: Option<String>,
    pub(super) access_program: Option<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Workspace {
    pub cwd: PathBuf,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub context: Context,
    pub(super) total: Option<Total>,
    pub(super) cost: Option<Cost>,
}

#[derive(Default, PartialEq, Deserialize)]
pub struct Context {
    pub context_window_size: Option<u64>,
    pub used_percentage: Option<f64>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Total {
    pub total_input_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Cost {
    pub total_cost_usd: Option<f64>,
    pub total_credits: Option<f64>,
}

#[derive(Default, PartialEq, Deserialize)]
pub(super) struct Agent {
    pub state: Option<String>,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Approval {
    pub policy: Option<String>,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Permissions {
    pub display_name: Option<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Account {
    pub rate_limits: Vec<Limits>,
    pub workspace: Option<Headline>,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Headline {
    pub headline: Option<String>,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Limits {
    pub limit_id: Option<String>,
    pub primary_limit: Option<Window>,
    pub secondary_limit: Option<Window>,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Window {
    pub used_percent: f64,
    pub window_minutes: Option<u64>,
}

#[derive(Default, PartialEq, Deserialize)]
pub(super) struct App {
    pub cli_version: Option<String>,
    pub display_mode: Option<String>,
}
