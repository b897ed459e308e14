//! Random sessions, against a plain model of what the agent has in its context.

use std::collections::BTreeMap;

use octet_tests::{Usage, fixture::Log};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::Agent;

const LINES: usize = 6;

#[derive(Clone, Debug)]
enum Step {
    Read(usize, usize),
    /// Switches a line between two versions of one length.
    Flip(usize),
    Compact,
    EndTurn,
    /// Goes back to the end of an earlier turn.
    Rewind(prop::sample::Index),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        10 => (1..=LINES, 1..=LINES).prop_map(|(a, b)| Step::Read(a.min(b), a.max(b))),
        3 => Just(Step::Read(1, LINES)),
        2 => (1..=LINES).prop_map(Step::Flip),
        1 => Just(Step::Compact),
        2 => Just(Step::EndTurn),
        2 => any::<prop::sample::Index>().prop_map(Step::Rewind),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn only_what_the_model_saw_last_is_withheld_and_never_twice_running(
        steps in prop::collection::vec(step(), 1..30),
    ) {
        let mut agent = Agent::new();
        let mut file = [false; LINES + 1];
        let mut seen = BTreeMap::new();
        let mut turns = vec![(agent.log.leaf.clone(), seen.clone())];
        for step in steps {
            match step {
                Step::Read(first, last) => {
                    let lines = file[1..].iter().map(|flipped| if *flipped { "x" } else { "y" }.repeat(2048));
                    agent.text = lines.collect::<Vec<_>>().join("\n");
                    if !agent.gets(first..=last) {
                        prop_assert!((first..=last).all(|line| seen.get(&line) == Some(&file[line])));
                        prop_assert!(agent.gets(first..=last));
                    }
                    seen.extend((first..=last).map(|line| (line, file[line])));
                }
                Step::Flip(line) => file[line] ^= true,
                Step::Compact => {
                    agent.log.compact(20_000);
                    seen.clear();
                }
                Step::EndTurn => {
                    turns.push((agent.log.answer("Done", Usage::default()).leaf.clone(), seen.clone()));
                    agent.log.prompt("More");
                }
                Step::Rewind(to) => {
                    (agent.log.leaf, seen) = to.get(&turns).clone();
                    agent.log.prompt("Instead");
                }
            }
        }
    }
}
