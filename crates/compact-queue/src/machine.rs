//! The life of a request, as a function of what happens to it.

use octet_session::compaction::{Asker, Request, State};

#[derive(Clone, Debug)]
pub enum Input {
    /// A turn has ended in a final answer, with no agent left at work.
    Answered,
    /// A turn has begun, on a host where a compaction cannot harm it.
    Resumed,
    /// A turn is beginning that a compaction would abort.
    Prompted,
    Cancel,
    /// A route is about to compact a context of this size.
    Start {
        tokens: Option<u64>,
    },
    /// The transcript shows a compaction that is newer than the request.
    Recorded {
        after: Option<u64>,
        usd: Option<f64>,
    },
    /// The host has refused before doing anything, because a turn had begun.
    Refused,
    Fault(String),
}

/// `None` if the input changes nothing.
pub fn next(request: &Request, input: Input) -> Option<State> {
    // What was decided for one quiet moment does not hold for the next.
    let can_wait = matches!(request.by, Asker::Model | Asker::User);
    let cancelled = State::Cancelled { by_prompt: true };
    Some(match (&request.state, input) {
        (State::Queued { due: false }, Input::Answered) => State::Queued { due: true },
        (State::Queued { due: true }, Input::Resumed) | (State::Compacting, Input::Refused) => {
            if can_wait {
                State::Queued { due: false }
            } else {
                cancelled
            }
        }
        (State::Queued { due: true }, Input::Prompted) => cancelled,
        (State::Queued { .. }, Input::Cancel) => State::Cancelled { by_prompt: false },
        (State::Queued { .. }, Input::Recorded { .. }) => State::Superseded,
        (State::Queued { due: true }, Input::Start { tokens }) => match tokens < request.min_tokens
        {
            true => State::BelowMinimum,
            false => State::Compacting,
        },
        (State::Compacting, Input::Recorded { after, usd }) => State::Compacted { after, usd },
        (state, Input::Fault(reason)) if state.is_open() => State::Failed { reason },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use octet_common::Timestamp;
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn inputs() -> Vec<Input> {
        let start = |tokens| Input::Start { tokens };
        vec![
            Input::Answered,
            Input::Resumed,
            Input::Prompted,
            Input::Cancel,
            start(None),
            start(Some(99)),
            start(Some(100)),
            Input::Recorded { after: None, usd: None },
            Input::Fault(String::new()),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn it_starts_at_most_once_between_turns_and_never_below_its_minimum(
            history in prop::collection::vec(select(inputs()), 0..12),
        ) {
            let mut request = Request {
                by: Asker::Model,
                focus: None,
                min_tokens: Some(100),
                log: "log".into(),
                mark: 0,
                state: State::Queued { due: false },
                changed: Timestamp::now(),
                before: None,
                warm: None,
                seen: false,
            };
            let (mut between_turns, mut barred) = (false, false);
            for input in history {
                let state = next(&request, input.clone());
                prop_assert!(state.is_none() || request.state.is_open());
                if state == Some(State::Compacting) {
                    let is_enough = matches!(input, Input::Start { tokens: Some(100) });
                    prop_assert!(between_turns && !barred && is_enough);
                    barred = true;
                }
                match input {
                    Input::Answered => between_turns = true,
                    Input::Resumed | Input::Prompted => between_turns = false,
                    Input::Cancel | Input::Recorded { .. } => barred = true,
                    _ => {}
                }
                request.state = state.unwrap_or(request.state);
            }
        }
    }
}
