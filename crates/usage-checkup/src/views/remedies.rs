//! What this user can do about each cause. A remedy names a command only if that would help them.

use std::cell::OnceCell;

use octet_host::{Host, Slash};
use octet_ledger::{History, causes::Cause};
use octet_replay::{
    Own,
    tune::{Help, Means, Prospect},
};

pub struct Remedies<'a> {
    history: &'a History,
    own: Own<'a>,
    prospects: OnceCell<Vec<Prospect>>,
}

impl<'a> Remedies<'a> {
    pub fn new(history: &'a History, own: Own<'a>) -> Remedies<'a> {
        Remedies { history, own, prospects: OnceCell::new() }
    }

    /// A tune that would fail, as on a settings file that cannot be read, offers nothing.
    pub fn prospects(&self) -> &[Prospect] {
        self.prospects.get_or_init(|| Prospect::all(self.history, self.own).unwrap_or_default())
    }

    /// `hosts` are those on which it has cost something.
    pub fn of(&self, cause: Cause, hosts: &[Host]) -> String {
        let means: &[Means] = match cause {
            Cause::Overhead => &[Means::LessOverhead],
            Cause::Conversation => &[Means::Threshold],
            Cause::ToolOutput => &[Means::Threshold, Means::OutputCap],
            Cause::ColdResumes => &[Means::LongCache, Means::KeepWarm, Means::IdleCompaction],
            _ => &[],
        };
        self.by_a_tune(means, hosts).unwrap_or_else(|| self.by_hand(cause, hosts))
    }

    pub fn of_unlogged(&self) -> Option<String> {
        self.by_a_tune(&[Means::NoSuggestions], &Host::ALL)
    }

    /// With the gentlest preset that has one of these means.
    fn by_a_tune(&self, means: &[Means], hosts: &[Host]) -> Option<String> {
        if means.is_empty() || hosts.is_empty() {
            return None;
        }
        let prospects = self.prospects().iter().filter(|it| hosts.contains(&it.host));
        let helps = prospects.flat_map(|it| &it.helps).filter(|help| means.contains(&help.means));
        let Help { preset, means } = helps.min_by_key(|help| help.preset)?;
        let what = match means {
            Means::LessOverhead => "Send less with every request",
            Means::NoSuggestions => "Switch prompt suggestions off",
            Means::Threshold => "Compact earlier",
            Means::OutputCap => "Cap long results",
            Means::LongCache => "Have the cache last an hour",
            Means::KeepWarm => "Keep the cache warm in a pause",
            Means::IdleCompaction => "Compact before the cache expires",
        };
        let flag = preset.map(|preset| format!(" --preset {preset}")).unwrap_or_default();
        Some(format!("{what}: octet tune{flag}"))
    }

    fn by_hand(&self, cause: Cause, hosts: &[Host]) -> String {
        let any = || self.history.calls().next().map(|call| self.history.log(call).host);
        let host = hosts.first().copied().or_else(any).unwrap_or_default();
        let installed = |slash: Slash| self.own.home.has(slash.row().owner).then(|| slash.on(host));
        match cause {
            Cause::Overhead => {
                "Shorten your instruction files, and switch off the servers that you do not use"
                    .into()
            }
            Cause::Conversation => "Start a new session for each task".into(),
            Cause::ToolOutput => {
                "Have the model filter long output, and start a new session for each task".into()
            }
            Cause::ColdResumes => match installed(Slash::Nap) {
                Some(nap) => {
                    format!("Save a note before a break ({nap}), and start clean after it")
                }
                None => "After a long break, start a new session".into(),
            },
            Cause::ModelSwitches => match installed(Slash::Consult) {
                Some(consult) => {
                    format!("Switch models in a new session, or ask the other one with {consult}")
                }
                None => "Switch models in a new session".into(),
            },
            Cause::OtherMisses => {
                "Change tools, effort and settings between sessions, not within one".into()
            }
            Cause::Compactions => {
                "Start a new session for each task, so that fewer are needed".into()
            }
            Cause::Subagents => "Start fewer of them, or give them a cheaper model".into(),
            Cause::Output => "Lower the effort, or use a cheaper model for routine work".into(),
            Cause::KeepWarm => "Check that it pays: usage-checkup savings".into(),
        }
    }
}
