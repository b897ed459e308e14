//! A long session with seven compactions, whose summaries say nothing.

use std::path::PathBuf;

use fastrand::Rng;
use octet_tests::fixture::{Log, filler};
use octet_tests::{Sandbox, Usage};

const COMPACTIONS: usize = 7;
/// Between two compactions. The last of them is a paste or a bare reply.
const PROMPTS: usize = 6;
const CALLS_A_PROMPT: usize = 7;
/// The files that the work is about at any one time.
const IN_HAND: usize = 6;

const VERBS: [&str; 8] = ["parse", "load", "check", "merge", "print", "store", "count", "sort"];
const NOUNS: [&str; 16] = [
    "invoice", "basket", "refund", "coupon", "parcel", "ledger", "review", "vendor", "stock",
    "price", "order", "label", "route", "batch", "quote", "token",
];

struct Work {
    random: Rng,
    /// Every file that has been worked on, by its number. The last few are in hand.
    files: Vec<usize>,
}

pub fn session<L: Log>(sandbox: &Sandbox, seed: u64) -> PathBuf {
    let mut log = L::new(sandbox);
    let mut work = Work { random: Rng::with_seed(seed), files: Vec::from_iter(0..IN_HAND) };
    for stretch in 0..=COMPACTIONS {
        if stretch > 0 {
            log.compact(20_000);
        }
        for prompt in 1..=PROMPTS {
            log.prompt(&match prompt {
                PROMPTS if stretch % 2 == 0 => {
                    format!("This fails:\n{}", filler(stretch as u64, 3000))
                }
                PROMPTS => "yes, do it".into(),
                _ => work.request(),
            });
            for _ in 0..CALLS_A_PROMPT {
                let command = work.command();
                log.shell(&command, &work.output(), 0, Usage::warm(50_000));
            }
            log.answer(&filler(work.random.u64(..), 600), Usage::warm(50_000));
        }
    }
    log.path()
}

impl Work {
    fn request(&mut self) -> String {
        let [a, b, c] = [(); 3].map(|()| NOUNS[self.random.usize(..NOUNS.len())]);
        let (verb, number) = (VERBS[self.random.usize(..VERBS.len())], self.random.u32(..900));
        match self.random.u8(..5) {
            0 => format!("Never {verb} a {a} before its {b} is {number} days old."),
            1 => format!("Why does {a} {number} {verb} twice?"),
            2 => {
                format!("Now {verb} each {a} by {b}, and show the first {number} on the {c} page.")
            }
            3 => format!("The {a} of {b} {number} is wrong, so {verb} the {c} again."),
            _ => format!(
                "A customer with {number} of the {a} kind saw an empty {b} today. Find out what we \
                 {verb} there, and add a {c} test that would have caught it."
            ),
        }
    }

    /// One call in twenty turns to a new file, and one in twenty goes back to any earlier one.
    fn command(&mut self) -> String {
        match self.random.u8(..20) {
            0 => self.files.push(self.random.usize(..NOUNS.len().pow(2))),
            1 => self.files.push(self.files[self.random.usize(..self.files.len())]),
            _ => {}
        }
        let file = self.files[self.files.len() - 1 - self.random.usize(..IN_HAND)];
        format!("grep -n {} src/{}.rs", self.function_in(file), stem(file))
    }

    /// It has names from all over the project, most of which are never used.
    fn output(&mut self) -> String {
        let mut text = filler(self.random.u64(..), 400);
        for _ in 0..4 {
            let file = self.random.usize(..NOUNS.len().pow(2));
            text += &format!("\n{}();", self.function_in(file));
        }
        text
    }

    /// Each file has three.
    fn function_in(&mut self, file: usize) -> String {
        format!("{}_{}", VERBS[(file + self.random.usize(..3)) % VERBS.len()], stem(file))
    }
}

fn stem(file: usize) -> String {
    format!("{}_{}", NOUNS[file % NOUNS.len()], NOUNS[file / NOUNS.len()])
}
