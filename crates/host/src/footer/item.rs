//! The items of Codex's own status line, drawn again from what it tells a server.

use std::path::Path;

use octet_common::{Dollars, Tokens, settings::Segment};
use serde::Deserialize;

use super::State;
use crate::{notice::Labelled, repository};

/// Those of which Codex tells a server nothing.
pub const UNKNOWABLE_ITEMS: [&str; 4] =
    ["branch-changes", "hostname", "pull-request-number", "task-progress"];

const MINUTES_A_DAY: u64 = 24 * 60;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Item {
    Model,
    ModelWithReasoning,
    Reasoning,
    FastMode,
    Daybreak,
    Provider,
    CurrentDir,
    ProjectName,
    GitBranch,
    #[serde(alias = "thread-title")]
    ThreadName,
    ThreadId,
    RunState,
    Permissions,
    ApprovalMode,
    Profile,
    ContextRemaining,
    ContextUsed,
    ContextWindowSize,
    UsedTokens,
    TotalInputTokens,
    TotalOutputTokens,
    ThreadCredits,
    EstimatedThreadCost,
    FiveHourLimit,
    WeeklyLimit,
    WorkspaceHeadline,
    CodexVersion,
    RawOutput,
    #[serde(other)]
    Unknown,
}

impl Item {
    /// The segment of Octet's line that says the same.
    pub fn segment(self) -> Option<Segment> {
        match self {
            Item::Model | Item::ModelWithReasoning | Item::Reasoning => Some(Segment::Model),
            Item::ContextRemaining | Item::ContextUsed => Some(Segment::Context),
            Item::EstimatedThreadCost => Some(Segment::Cost),
            Item::FiveHourLimit | Item::WeeklyLimit => Some(Segment::Limits),
            _ => None,
        }
    }

    /// It is untrusted. `None` if there is nothing to show.
    pub fn text(self, state: &State) -> Option<String> {
        let State { thread, config, account, app } = state;
        let (model, folder, usage) = (&thread.model, &thread.workspace.cwd, &thread.usage);
        let (percent, total) = (usage.context.used_percentage, usage.total.as_ref());
        let text = match self {
            Item::Model => model.display_name.clone(),
            Item::ModelWithReasoning => {
                let more = [&model.reasoning_level, &model.service_tier_display_name];
                let words = [&model.display_name].into_iter().chain(more.into_iter().flatten());
                Vec::from_iter(words.map(String::as_str)).join(" ")
            }
            Item::Reasoning => model.reasoning_level.clone()?,
            Item::FastMode => model.service_tier_display_name.clone()?,
            Item::Daybreak => model.access_program.clone().filter(|it| it != "standard")?,
            Item::Provider => model.provider.clone()?,
            Item::CurrentDir => from_home(folder),
            Item::ProjectName => {
                repository::top(folder).unwrap_or(folder).file_name()?.display().to_string()
            }
            Item::GitBranch => repository::branch(folder)?,
            Item::ThreadName => Labelled::read(thread.name.as_ref()?).name.to_owned(),
            Item::ThreadId => thread.id.clone(),
            Item::RunState => thread.agent.state.clone()?,
            Item::Permissions => thread.permissions.as_ref()?.display_name.clone()?,
            Item::ApprovalMode => thread.approval.as_ref()?.policy.clone()?,
            Item::Profile => config.profile.clone()?,
            Item::ContextRemaining => format!("context {:.0}% left", 100.0 - percent?),
            Item::ContextUsed => format!("context {:.0}% used", percent?),
            Item::ContextWindowSize => {
                format!("{} window", Tokens(usage.context.context_window_size?))
            }
            Item::UsedTokens => {
                let fresh =
                    total?.total_input_tokens.saturating_sub(total?.cache_read_input_tokens);
                format!("{} used", Tokens(fresh.saturating_add(total?.output_tokens)))
            }
            Item::TotalInputTokens => format!("{} in", Tokens(total?.total_input_tokens)),
            Item::TotalOutputTokens => format!("{} out", Tokens(total?.output_tokens)),
            Item::ThreadCredits => format!("{:.1} credits", usage.cost.as_ref()?.total_credits?),
            Item::EstimatedThreadCost => Dollars(usage.cost.as_ref()?.total_cost_usd?).to_string(),
            Item::FiveHourLimit => format!("5h {:.0}% left", percent_left(state, false)?),
            Item::WeeklyLimit => format!("weekly {:.0}% left", percent_left(state, true)?),
            Item::WorkspaceHeadline => account.workspace.as_ref()?.headline.clone()?,
            Item::CodexVersion => app.cli_version.clone()?,
            Item::RawOutput => app.display_mode.clone().filter(|mode| mode == "raw")?,
            Item::Unknown => return None,
        };
        Some(text).filter(|text| !text.is_empty())
    }
}

/// `~/shop`
fn from_home(folder: &Path) -> String {
    let inner = std::env::home_dir().and_then(|home| folder.strip_prefix(home).ok());
    let shown = inner.map_or(folder.to_owned(), |it| Path::new("~").iter().chain(it).collect());
    shown.display().to_string()
}

/// Of the account's general limit that lasts over a day, or of the one that does not.
fn percent_left(state: &State, is_long: bool) -> Option<f64> {
    let all = &state.account.rate_limits;
    let general = all.iter().find(|it| it.limit_id.as_deref() == Some("codex"))?;
    let mut windows = [&general.primary_limit, &general.secondary_limit].into_iter().flatten();
    let is_wanted = |minutes| (minutes > MINUTES_A_DAY) == is_long;
    let window = windows.find(|it| it.window_minutes.is_some_and(is_wanted))?;
    Some((100.0 - window.used_percent).max(0.0))
}
