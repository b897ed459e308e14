//! Which step answers which request.

use std::collections::VecDeque;

use super::{Kind, Model, Request, Step, Usage, openai};

#[derive(Default)]
pub(super) struct Scripts {
    pub main: VecDeque<Step>,
    /// Each with the task that identifies its subagent.
    pub subagents: Vec<(String, VecDeque<Step>)>,
    pub compactions: VecDeque<Step>,
    pub keep_warm: VecDeque<Step>,
}

impl Scripts {
    pub fn next(&mut self, request: &Request) -> Step {
        if openai::awaits_subagent(&request.body) {
            return openai::wait_for_subagent();
        }
        let (script, fallback) = match request.kind {
            Kind::Main => (Some(&mut self.main), "ok"),
            Kind::Subagent => (self.of_subagent(request), "ok"),
            Kind::Compaction => (Some(&mut self.compactions), Model::SUMMARY),
            Kind::KeepWarm => (Some(&mut self.keep_warm), "."),
            Kind::Suggestion => (None, "go on"),
            // No transcript records it, so it is free here.
            Kind::Side => return Step::say(r#"{"title":"Scripted session"}"#).usage(Usage::NONE),
        };
        script.and_then(VecDeque::pop_front).unwrap_or_else(|| Step::say(fallback))
    }

    /// A Codex subagent inherits its parent's history, other tasks included, so the last one counts.
    fn of_subagent(&mut self, request: &Request) -> Option<&mut VecDeque<Step>> {
        let text = request.conversation();
        let unfinished = self.subagents.iter_mut().filter(|(_, steps)| !steps.is_empty());
        let named = unfinished.filter_map(|(task, steps)| Some((text.rfind(&*task)?, steps)));
        named.rev().max_by_key(|(position, _)| *position).map(|(_, steps)| steps)
    }
}
