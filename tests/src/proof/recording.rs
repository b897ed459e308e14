//! A session as sizes alone, in tokens.

use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub turns: Vec<RecordedTurn>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordedTurn {
    pub pause_before: Duration,
    pub prompt: u64,
    /// The last is the answer, and has no results.
    pub calls: Vec<RecordedCall>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordedCall {
    pub output: u64,
    pub results: Vec<RecordedResult>,
}

#[derive(Clone, Copy, Debug)]
pub struct RecordedResult {
    pub tokens: u64,
    /// Otherwise it is a command's.
    pub is_read: bool,
}

impl Recording {
    /// Four turns of 40 calls that grow by about 2,000 tokens each, with a lunch break before the third.
    pub fn made_up(seed: u64) -> Recording {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut call = |is_answer: bool| {
            let tokens =
                if random.u8(..10) == 0 { random.u64(4000..7000) } else { random.u64(100..2500) };
            let result = RecordedResult { tokens, is_read: random.bool() };
            RecordedCall {
                output: random.u64(50..600),
                results: Vec::from_iter((!is_answer).then_some(result)),
            }
        };
        let turn = |minutes: u64| RecordedTurn {
            pause_before: Duration::from_secs(minutes * 60),
            prompt: 100,
            calls: (1..=40).map(|number| call(number == 40)).collect(),
        };
        Recording { turns: [0, 2, 90, 3].map(turn).into() }
    }
}
