//! Each usual path as a whole process, against an empty program.

use anyhow::Result;
use octet_tests::tree::{files, restore};
use octet_tests::usual_paths::{self, Call, Role};

use super::process::{self, median};
use super::table::{Row, Target, against};
use super::{Bench, Installation};

const TRANSCRIPT_BYTES: [u64; 3] = [100_000, 5_000_000, 500_000_000];
const WARM_UP: usize = 10;

const HOOK: Target = Target::TimesAsLong(1.2);
const AVERAGE_HOOK: Target = Target::TimesAsLong(1.1);
const STATUS_LINE: Target = Target::TimesAsLong(1.15);
const MEMORY: Target = Target::Megabytes(8.0);

/// One path on one size of transcript.
struct Measured {
    name: String,
    role: Role,
    ms: f64,
    empty_ms: f64,
    /// The median over pairs of runs, since a machine's speed may change between two pairs.
    ratio: f64,
    megabytes: Option<f64>,
}

struct Pair {
    ms: f64,
    empty_ms: f64,
}

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let mut all = Vec::new();
    for bytes in TRANSCRIPT_BYTES {
        let octet = Installation::new(&bench.programs, &[&bench.empty])?;
        usual_paths::play(&octet.sandbox, bytes, &mut |name, call| {
            all.push(measure(bench, &octet, name, call));
        });
    }
    let all = all.into_iter().collect::<Result<Vec<_>>>()?;

    let paths = &all[..all.len() / TRANSCRIPT_BYTES.len()];
    let mut rows: Vec<_> = paths.iter().map(|path| at_its_slowest(path, &all)).collect();
    let hooks: Vec<_> = all.iter().filter(|it| it.role == Role::Hook).map(|it| it.ratio).collect();
    rows.push(Row {
        work: "All hooks, on average".into(),
        detail: "every path, at every size".into(),
        result: hooks.iter().sum::<f64>() / hooks.len() as f64,
        target: AVERAGE_HOOK,
    });
    rows.extend(all.iter().filter_map(|it| it.megabytes).reduce(f64::max).map(|result| Row {
        work: "The memory of a hook".into(),
        detail: "the largest of all".into(),
        result,
        target: MEMORY,
    }));
    Ok(rows)
}

fn at_its_slowest(path: &Measured, all: &[Measured]) -> Row {
    let sizes = all.iter().filter(|it| it.name == path.name);
    let slowest = sizes.max_by(|one, other| one.ratio.total_cmp(&other.ratio)).unwrap_or(path);
    Row {
        work: path.name.clone(),
        detail: against(slowest.ms, "empty", slowest.empty_ms),
        result: slowest.ratio,
        target: match path.role {
            Role::Hook => HOOK,
            Role::StatusLine => STATUS_LINE,
        },
    }
}

/// Each run starts from the present state, and the last leaves it as one call would.
fn measure(bench: &Bench, octet: &Installation, name: &str, call: &Call) -> Result<Measured> {
    let (mut hook, mut empty) =
        (octet.sandbox.command(&call.command.program), octet.command("empty"));
    hook.args(&call.command.args);
    empty.args(&call.command.args);
    let state = octet.sandbox.octet_home().join("state");
    let before = files(&state);

    let probe = bench.usage.as_ref().map(|probe| octet.under(probe, &hook));
    let usage = probe.map(|mut probe| process::usage(&mut probe, &call.input)).transpose()?;
    let mut pairs = Vec::new();
    for _ in 0..WARM_UP + bench.runs {
        // Each of the two follows the same work of ours.
        restore(&state, &before);
        let empty_ms = process::time(&mut empty, &call.input)?.ms;
        restore(&state, &before);
        let timed = process::time(&mut hook, &call.input)?;
        call.check(&octet.sandbox, &timed.output);
        pairs.push(Pair { ms: timed.ms, empty_ms });
    }
    let pairs = &pairs[WARM_UP..];
    Ok(Measured {
        name: name.into(),
        role: call.role,
        ms: median(pairs.iter().map(|pair| pair.ms)),
        empty_ms: median(pairs.iter().map(|pair| pair.empty_ms)),
        ratio: median(pairs.iter().map(|pair| pair.ms / pair.empty_ms)),
        megabytes: usage.map(|usage| usage.peak_megabytes),
    })
}
