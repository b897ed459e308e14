//! Input far larger than users bring.

use std::io::Write;

use octet_tests::{Usage, fixture::Log, tree::files};

use super::{PROMPT, World, caps};

/// Runs every hook on each host's log, with what `add` puts in it. The gate has to stop the
/// prompt, so it has read the log and made a handoff, which `check` is given.
macro_rules! after_adding {
    (|$log:ident| $add:expr, $check:expr) => {
        for host in ["claude", "codex"] {
            let mut world = World::new(180);
            if host == "claude" {
                let $log = &mut world.claude;
                $add;
            } else {
                let $log = &mut world.codex;
                $add;
            }
            $check(&handoff_after_all_hooks(host, &mut world));
        }
    };
}

fn handoff_after_all_hooks(host: &str, world: &mut World) -> String {
    let hooks = world.hooks().into_iter().filter(|hook| hook.host == host || hook.host.is_empty());
    assert_eq!(hooks.filter(|hook| world.call(hook)).count(), 1);
    world.assert_whole(host);
    let notes = files(&world.sandbox.octet_home().join("notes")).into_values();
    notes.filter_map(|bytes| String::from_utf8(bytes).ok()).find(|it| it.contains(PROMPT)).unwrap()
}

fn has(text: &str, expected: bool) -> impl Fn(&str) {
    move |handoff| assert_eq!(handoff.contains(text), expected, "{text} in {handoff}")
}

fn huge(start: &str, megabytes: usize) -> String {
    format!("{start} {}", "x".repeat(megabytes << 20))
}

#[test]
fn a_transcript_of_1_gb() {
    fn grow(log: &mut impl Log) {
        let block = fs_err::read(log.grow_to(5_000_000).path()).unwrap();
        (0..200).for_each(|_| _ = log.raw(&block));
        log.turn(250_000);
    }
    after_adding!(|log| grow(log), has("The middle of the transcript was not read", true));
}

#[test]
fn a_line_of_100_mb_is_passed_over_and_one_of_90_is_read() {
    fn add(log: &mut impl Log, megabytes: usize) {
        log.answer(&huge("A long answer", megabytes), Usage::warm(250_000)).turn(250_000);
        log.raw(format!("{{\"usage\":\"{}\"}}\n", huge("", megabytes)));
    }
    after_adding!(|log| add(log, 90), has("A long answer", true));
    after_adding!(|log| add(log, 100), has("A long answer", false));
}

#[test]
fn a_command_of_90_mb() {
    after_adding!(
        |log| log.shell(&huge("make all", 90), "No rule", 2, Usage::warm(250_000)).turn(250_000),
        has("`make all", true)
    );
}

#[test]
fn a_line_of_eight_million_values() {
    let values = r#"{"":0},"#.repeat(8_000_000);
    let row = |key| format!(r#"{{"type":"user","{key}":[{values}0]}}"#) + "\n";
    after_adding!(
        |log| log.raw(row("content")).raw(row("payload")),
        has("Port the importer", true)
    );
}

#[test]
fn a_hook_that_runs_out_of_memory_decides_nothing() {
    let mut world = World::new(180);
    for mut hook in world.hooks().into_iter().filter(|hook| !hook.host.is_empty()) {
        // Room to read the event, but not to parse it.
        hook.event["prompt"] = huge("", 7).into();
        let run = world.sandbox.run("prlimit", ["--data=12582912", "--"]);
        let output = run.args(World::words(&hook.line())).stdin(hook.event.to_string()).output();
        assert!(
            output.code == 0 && output.stdout.is_empty() && output.stderr.is_empty(),
            "{output}"
        );
        let errors = world.sandbox.read(".octet/errors.log");
        assert!(errors.ends_with(&format!("{}: ran out of memory\n", hook.binary)), "{errors}");
    }
}

#[test]
fn a_prompt_of_60_mb_is_kept_whole() {
    let (mut world, prompt) = (World::new(180), huge("Read\nthis:", 60));
    let mut gate = world
        .hooks()
        .into_iter()
        .find(|hook| hook.binary == "cache-age-gate" && hook.host == "codex")
        .unwrap();
    gate.event["prompt"] = prompt.as_str().into();
    let output = world.command(&gate.line()).stdin(gate.event.to_string()).output();
    assert!(world.judge(&gate, &prompt, &output));
}

#[test]
fn endless_input_is_refused() {
    let mut world = World::new(180);
    let hooks = world.hooks();
    let endless = |source: &str, line: &str| {
        let script = format!(r#"{source} 2>/dev/null | prlimit "$@""#);
        world
            .sandbox
            .run("sh", ["-c", &script, "sh"])
            .args(caps())
            .args(World::words(line))
            .output()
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
    assert!(said.contains("auto-compaction comes"), "{said}");
}
