//! Seeded mutations of events and transcripts. `OCTET_MUTATIONS` is how many each binary gets.

use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use serde_json::{Value, json};
use time::{Duration, OffsetDateTime, format_description::well_known::Rfc3339};

use super::{Hook, MAX_HEAP, MAX_SECONDS, World};

/// So many share a home, and the state that they leave each other.
const BATCH: u64 = 250;
/// More than there are cores, since some hooks wait for a row that was mutated away.
const THREADS: usize = 16;

#[test]
fn no_mutation_makes_a_hook_fail_or_block_wrongly() {
    let each: u64 = std::env::var("OCTET_MUTATIONS").map_or(1000, |it| it.parse().unwrap());
    let (next, stops) = (AtomicU64::new(0), AtomicU64::new(0));
    let binaries = &octet_tests::BINARIES[..];
    let work = || {
        while let seed = next.fetch_add(1, Ordering::Relaxed)
            && seed / 8 * BATCH < each
        {
            // One batch in four is on a cold cache.
            let stopped = batch(binaries[seed as usize % 8], seed, seed / 8 % 4 == 3);
            stops.fetch_add(stopped, Ordering::Relaxed);
        }
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    println!("{each} for each binary; {stops:?} prompts were rightly stopped");
    assert!(stops.into_inner() > 0);
}

fn batch(binary: &str, seed: u64, is_cold: bool) -> u64 {
    let (mut world, mut random) = (World::new(if is_cold { 180 } else { 0 }), Rng::with_seed(seed));
    let hooks = world.hooks().into_iter().filter(|hook| hook.binary == binary);
    let seeds = Vec::from_iter(hooks.map(|hook| (fs_err::read(hook.transcript()).unwrap(), hook)));
    let mut stops = 0;
    for number in 0..BATCH {
        let (log, hook) = &seeds[random.usize(..seeds.len())];
        let mut event = hook.event.clone();
        if random.bool() {
            event["session_id"] = format!("session-{number}").into();
        }
        if let Some(call) = event.get_mut("tool_use_id").filter(|_| random.bool()) {
            *call = format!("toolu_{number}").into();
        }
        let (mut input, mut log) = (event.to_string().into_bytes(), log.clone());
        let which = random.u8(1..=3);
        for _ in 0..random.u8(1..4) {
            if which & 1 != 0 {
                input = mutate(&input, &mut random);
            }
            if which & 2 != 0 {
                log = mutate_log(&log, &mut random);
            }
        }
        fs_err::write(hook.transcript(), &log).unwrap();
        let words = World::words(&hook.line());
        let run = world.sandbox.run(&words[0], []).args(&words[1..]).stdin(&input);
        let output =
            run.timeout(std::time::Duration::from_secs(MAX_SECONDS)).capped_output(MAX_HEAP);
        // A hook does not look into a field that it has no use for.
        let event =
            serde_json::from_str::<Value>(&String::from_utf8_lossy(&input)).unwrap_or_default();
        let context = format!("seed {seed}, number {number}: {}", String::from_utf8_lossy(&input));
        let is_stop = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            world.judge(hook, event["prompt"].as_str().unwrap_or_default(), &output)
        }));
        if is_stop.expect(&context) {
            assert!(may_stop(hook, &event, &log), "{context}\n{output}");
            stops += 1;
        }
    }
    world.assert_whole(&format!("seed {seed}"));
    stops
}

/// Only a user's own prompt, and only if the log shows a break.
fn may_stop(hook: &Hook, event: &Value, log: &[u8]) -> bool {
    let limit =
        OffsetDateTime::now_utc() - Duration::minutes(if hook.host == "claude" { 60 } else { 30 });
    let text = String::from_utf8_lossy(log);
    let mut times = text
        .split("\"timestamp\":\"")
        .filter_map(|rest| OffsetDateTime::parse(rest.split('"').next()?, &Rfc3339).ok());
    event["hook_event_name"] == "UserPromptSubmit"
        && event["agent_id"].is_null()
        && times.any(|time| time < limit)
}

fn mutate_log(log: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut lines = Vec::from_iter(log.split(|byte| *byte == b'\n').map(<[u8]>::to_vec));
    // Hooks read from the end.
    let (at, other) = (
        lines.len() - 1 - random.usize(..lines.len()).min(random.usize(..lines.len())),
        random.usize(..lines.len()),
    );
    match random.u8(..10) {
        0 => lines.truncate(at.max(1)),
        1 => lines.swap(at, other),
        2 => lines.insert(at, lines[other].clone()),
        3 => lines[at].clear(),
        _ => lines[at] = mutate(&lines[at], random),
    }
    lines.join(&b'\n')
}

fn mutate(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    if let Some(mut value) =
        serde_json::from_slice::<Value>(bytes).ok().filter(|_| random.u8(..4) > 0)
    {
        mutate_value(&mut value, random);
        return value.to_string().into_bytes();
    }
    let (mut bytes, at) = (bytes.to_vec(), random.usize(..=bytes.len()));
    match random.u8(..4) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, random.u8(..)),
        2 if at < bytes.len() => bytes[at] ^= 1 << random.u8(..8),
        _ => drop(bytes.drain(at..(at + random.usize(..20)).min(bytes.len()))),
    }
    bytes
}

fn mutate_value(value: &mut Value, random: &mut Rng) {
    match value {
        Value::Object(fields) if !fields.is_empty() && random.u8(..12) > 0 => {
            let key = fields.keys().nth(random.usize(..fields.len())).unwrap().clone();
            // Most of what matters lies deep in these.
            let deep = ["message", "usage", "payload", "info", "tool_response", "file"]
                .into_iter()
                .find(|it| fields.contains_key(*it));
            match deep.filter(|_| random.bool()) {
                Some(deep) => mutate_value(&mut fields[deep], random),
                None if random.u8(..5) == 0 => drop(fields.remove(&key)),
                None => mutate_value(&mut fields[&key], random),
            }
        }
        Value::Array(items) if !items.is_empty() && random.bool() => {
            let at = random.usize(..items.len());
            mutate_value(&mut items[at], random)
        }
        Value::Number(_) if random.bool() => *value = json!(random.u64(..) >> random.u8(..64)),
        Value::String(text) if random.bool() => {
            *text +=
                ["\x1b]0;x\x07", "é\u{202e}🙂", "\0", "\n## Task\n", " --json"][random.usize(..5)]
        }
        _ => {
            let odd = json!([
                null,
                true,
                0,
                -1,
                1e300,
                u64::MAX,
                i64::MAX,
                "",
                "../../escape",
                "0001-01-01T00:00:00Z",
                "9999-12-31T23:59:59-23:59",
                [],
                [[null]],
                {},
                "x".repeat(20_000)
            ]);
            *value = odd[random.usize(..odd.as_array().unwrap().len())].clone();
        }
    }
}
