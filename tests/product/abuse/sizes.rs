//! Input far larger than users bring.

use std::io::Write;

use octet_tests::{Usage, fixture::Log};

use super::{CAPS, World};

/// The gate has to stop each host's prompt, so it has read the log and made a handoff of it.
fn run_all_on(host: &str, world: &mut World) {
    let hooks = world.hooks().into_iter().filter(|hook| hook.host == host || hook.host.is_empty());
    assert_eq!(hooks.filter(|hook| world.call(hook)).count(), 1);
    world.assert_whole(host);
}

#[test]
fn a_transcript_of_1_gb() {
    fn grow(log: &mut impl Log) {
        let block = fs_err::read(log.grow_to(5_000_000).path()).unwrap();
        (0..200).for_each(|_| _ = log.raw(&block));
        log.turn(250_000);
    }
    for host in ["claude", "codex"] {
        let mut world = World::new(180);
        if host == "claude" {
            grow(&mut world.claude)
        } else {
            grow(&mut world.codex)
        }
        run_all_on(host, &mut world);
    }
}

#[test]
fn a_line_of_100_mb_is_passed_over_and_one_of_90_is_read() {
    fn add(log: &mut impl Log, bytes: usize) {
        log.answer(&"x".repeat(bytes), Usage::warm(250_000)).turn(250_000);
        log.raw(format!("{{\"usage\":\"{}\"}}\n", "x".repeat(bytes)));
    }
    for (host, bytes) in
        [("claude", 90 << 20), ("codex", 90 << 20), ("claude", 100 << 20), ("codex", 100 << 20)]
    {
        let mut world = World::new(180);
        if host == "claude" {
            add(&mut world.claude, bytes)
        } else {
            add(&mut world.codex, bytes)
        }
        run_all_on(host, &mut world);
    }
}

#[test]
fn endless_input_is_refused() {
    let mut world = World::new(180);
    let hooks = world.hooks();
    let endless = |source: &str, line: &str| {
        let script = format!(r#"{source} 2>/dev/null | prlimit "$@""#);
        world.sandbox.run("sh", ["-c", &script, "sh"]).args(CAPS).args(World::words(line)).output()
    };
    for hook in &hooks {
        assert!(!world.judge(hook, "", &endless("cat /dev/zero", &hook.line())));
    }
    assert!(world.sandbox.read(".octet/errors.log").contains("larger than 64 MB"));
    for line in [
        "nap-note save",
        "attic-store stash --slug big --kind output",
        "read-dedup filter --session any",
        "compact-queue mcp",
    ] {
        let output = endless("cat /dev/zero", line);
        assert!((1..=3).contains(&output.code) && output.stderr.contains("B"), "{output}");
    }
    world.assert_whole("endless input");
}

#[test]
fn input_that_is_never_closed_is_still_answered() {
    let mut world = World::new(0);
    let hooks = world.hooks();
    let started = hooks.iter().map(|hook| {
        let words = World::words(&hook.line());
        let mut command = world.sandbox.command(&words[0]);
        command
            .args(&words[1..])
            .stdin(std::process::Stdio::piped())
            .stdout(std::process::Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        pipe.write_all(hook.event.to_string().as_bytes()).unwrap();
        (child, pipe)
    });
    let mut said = String::new();
    for (mut child, _open) in Vec::from_iter(started) {
        octet_tests::wait_until("the hook's end", || child.try_wait().unwrap().is_some());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        said += &String::from_utf8_lossy(&output.stdout);
    }
    assert!(said.contains("of the way to auto-compaction"), "{said}");
}
