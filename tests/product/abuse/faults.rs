//! A machine that fails: killed processes, full and read-only disks, held locks, a clock that jumps.

use std::{fs::File, path::Path, time::Duration};

use octet_tests::{
    Output, Sandbox,
    tree::{self, Files, files},
};

use super::{Hook, KEPT, PROMPT, World};

/// The system calls that change a file, under all the names that they have.
const WRITES: [&str; 9] = [
    "write",
    "pwrite64",
    "fsync",
    "ftruncate",
    "/^rename",
    "/^unlink",
    "/^mkdir",
    "/^link",
    "rmdir",
];

/// The commands that change what the user has stored.
fn commands(world: &World) -> Vec<String> {
    let lines = [
        "attic-store stash --slug kept --decision-why because",
        "attic-store edit --slug kept --title Other",
        "attic-store archive kept",
        "attic-store rebuild",
        "nap-note save",
        &format!("nap-note archive {}", world.note),
        "octet config set window 300k",
        "octet uninstall --only read-dedup",
        "octet install --host claude --only read-dedup,usage-checkup --portable",
        "usage-checkup report",
    ];
    lines.map(Into::into).into()
}

fn restore(sandbox: &Sandbox, wanted: &Files) {
    tree::restore(&sandbox.home(), wanted);
    // A lock folder without its file would be waited for.
    for entry in fs_err::read_dir(sandbox.project().join(".attic")).unwrap() {
        let _ = fs_err::remove_dir(entry.unwrap().path());
    }
}

/// Runs a program with a fault at one system call. `None` if it ends well before it gets there.
#[track_caller]
fn inject(world: &World, fault: &str, line: &str, input: &str) -> Option<Output> {
    let (trace, call) = (world.sandbox.temp().join("trace"), fault.split(':').next().unwrap());
    let strace = world.sandbox.run(
        "strace",
        ["-f", "-e", &format!("trace=?{call}"), "-e", &format!("inject=?{fault}"), "-o"],
    );
    let output = strace.arg(&trace).args(World::words(line)).stdin(input).output();
    let traced = world.sandbox.read(&trace);
    let was_hit = traced.contains("INJECTED") || traced.contains("killed by SIGKILL");
    assert!(was_hit || output.code == 0, "{output}");
    was_hit.then_some(output)
}

/// Makes the first write fail, then the second, and so on, in every hook and command.
fn fail_each_write(fault: &str) {
    let mut world = World::new(180);
    let hooks = world.hooks();
    octet_tests::fixture::sample::join_as_the_mod(&world.sandbox, &world.claude);
    world.command("compact-queue queue --host claude").output().success();
    // Calls that only the ledger still has.
    let gone = world.sandbox.write(
        ".claude/projects/old/gone.jsonl",
        world.sandbox.read(hooks[0].transcript()).replace("msg_", "old_"),
    );
    let calls = |world: &World| {
        world.command("usage-checkup report --json").output().success().json()["total"]["calls"]
            .clone()
    };
    let all_calls = calls(&world);
    fs_err::remove_file(gone).unwrap();
    let before = files(&world.sandbox.home());
    let as_hooks = hooks.iter().map(|hook| (hook.line(), hook.event.to_string(), Some(hook)));
    let mut count = 0;
    for (line, input, hook) in
        as_hooks.chain(commands(&world).into_iter().map(|line| (line, "more".into(), None)))
    {
        for call in WRITES {
            for number in 1.. {
                restore(&world.sandbox, &before);
                // A log that seems new, so that the ledger is written.
                File::options()
                    .append(true)
                    .open(hooks[0].transcript())
                    .unwrap()
                    .set_modified(std::time::SystemTime::now())
                    .unwrap();
                let Some(output) =
                    inject(&world, &format!("{call}:{fault}:when={number}"), &line, &input)
                else {
                    break;
                };
                count += 1;
                let after = format!("{fault} at {call} {number} of {line} {input}");
                world.assert_whole(&after);
                match hook {
                    Some(hook) => {
                        let spoke = (output.code != 137 && !hook.host.is_empty())
                            && world.judge(hook, PROMPT, &output);
                        let stops = u8::from(spoke)
                            + u8::from(world.call(hook))
                            + u8::from(world.call(hook));
                        assert!(stops <= 1, "after {after}");
                    }
                    None => assert!(output.code <= 1 || output.code == 137, "{output}"),
                }
                if line.starts_with("usage-checkup") {
                    assert_eq!(calls(&world), all_calls, "after {after}");
                }
                if line.starts_with("attic-store") {
                    age(&world.sandbox.project().join(".attic"));
                    world.command("attic-store rebuild").output().success();
                    world.command("attic-store validate").output().success();
                }
            }
        }
    }
    println!("{count} writes failed by {fault}");
    assert!(count > 200, "only {count} writes were seen");
}

/// Spares the test the ten seconds for which a lock without an owner is respected.
fn age(folder: &Path) {
    for entry in fs_err::read_dir(folder).unwrap() {
        File::open(entry.unwrap().path()).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
}

#[test]
fn strace_kills_at_each_write() {
    fail_each_write("signal=KILL");
}

#[test]
fn strace_fills_the_disk_at_each_write() {
    fail_each_write("error=ENOSPC");
}

#[test]
fn a_shared_stop_hook_collects_a_note_that_strace_kept_out_of_the_home() {
    let world = World::new(0);
    let stop = octet_tests::fixture::Log::event(&world.codex, "Stop").to_string();
    let shared =
        || world.command("compact-queue on-event --host codex --also nap-note").stdin(&stop);
    // A setting that cannot be read gives compact-queue something of its own to say.
    for (variable, value, lines) in
        [("OCTET_COMPACT_QUEUE_OFF", "true", 1), ("OCTET_COMPACT_QUEUE_AUTO", "perhaps", 2)]
    {
        let refusal = "/^rename:error=EROFS:when=1";
        inject(&world, refusal, "nap-note save", "## Task\nPort it").unwrap().success();

        let told = shared().env(variable, value).output().hook_message().unwrap();

        assert!(told.lines().next().unwrap().ends_with("is now stored."), "{told}");
        assert_eq!(told.lines().count(), lines, "{told}");
        assert_eq!(shared().output().hook_message(), None);
    }
}

#[test]
fn strace_kills_the_hook_that_collects_a_note_from_the_inbox() {
    let world = World::new(0);
    let (line, event) = (
        "nap-note on-event --host codex",
        octet_tests::fixture::Log::event(&world.codex, "Stop").to_string(),
    );
    let copies = |text: &str| {
        let notes = world.command("nap-note list --json").output().json();
        notes.as_array().unwrap().iter().filter(|note| note["title"] == text).count()
    };
    for call in WRITES {
        for number in 1.. {
            let task = format!("killed at {call} {number}");
            inject(
                &world,
                "/^rename:error=EROFS:when=1",
                "nap-note save",
                &format!("## Task\n{task}"),
            )
            .unwrap()
            .success();
            let was_killed =
                inject(&world, &format!("{call}:signal=KILL:when={number}"), line, &event)
                    .is_some();
            world.command(line).stdin(&event).output().success();
            assert_eq!(copies(&task), 1, "{task}");
            assert!(
                files(&world.sandbox.octet_home().join("notes"))
                    .values()
                    .any(|it| String::from_utf8_lossy(it).contains(&task))
            );
            if !was_killed {
                break;
            }
        }
    }
}

/// A small file system of its own, with all that the home had.
struct Mounted<'a>(&'a Sandbox);

impl<'a> Mounted<'a> {
    fn over_home(sandbox: &'a Sandbox) -> Self {
        let before = files(&sandbox.home());
        sandbox
            .run("mount", ["-t", "tmpfs", "-o", "size=4m", "none"])
            .arg(sandbox.home())
            .output()
            .success();
        before.iter().for_each(|(path, bytes)| _ = sandbox.write(path, bytes));
        Mounted(sandbox)
    }

    fn make(&self, mode: &str) {
        self.0
            .run("mount", ["-o", &format!("remount,{mode}")])
            .arg(self.0.home())
            .output()
            .success();
    }
}

impl Drop for Mounted<'_> {
    fn drop(&mut self) {
        drop(self.0.command("umount").arg("--lazy").arg(self.0.home()).output());
    }
}

/// No prompt is stopped, since none can be stored, and no command harms what is there.
fn assert_copes(world: &World, hooks: &[Hook], fault: &str) {
    assert_eq!(hooks.iter().filter(|hook| world.call(hook)).count(), 0, "{fault}");
    for line in commands(world) {
        let output = world.command(&line).stdin("more").output();
        assert!(output.code == 0 || (output.code == 1 && !output.stderr.is_empty()), "{output}");
    }
    world.assert_whole(fault);
}

#[test]
fn a_mounted_disk_that_is_full() {
    let mut world = World::new(180);
    let hooks = world.hooks();
    let _disk = Mounted::over_home(&world.sandbox);
    let ballast = world.sandbox.home().join("ballast");
    assert!(fs_err::write(&ballast, vec![0; 5 << 20]).is_err());

    assert_copes(&world, &hooks, "a full disk");

    fs_err::remove_file(ballast).unwrap();
    assert_eq!(hooks.iter().filter(|hook| world.call(hook)).count(), 2);
    world.command("usage-checkup report").output().success();
}

#[test]
fn a_mounted_home_that_is_read_only_still_gives_the_ledgers_calls() {
    let world = World::new(180);
    let report =
        || world.command("usage-checkup report --json").output().success().json()["total"].take();
    let before = report();
    assert_ne!(before["calls"], 0);
    fs_err::remove_dir_all(world.sandbox.claude_home().join("projects")).unwrap();
    let disk = Mounted::over_home(&world.sandbox);
    disk.make("ro");
    assert_eq!(report(), before);
}

#[test]
fn a_mounted_home_that_is_read_only() {
    let mut world = World::new(180);
    let hooks = world.hooks();
    let disk = Mounted::over_home(&world.sandbox);
    disk.make("ro");

    assert_copes(&world, &hooks, "a read-only home");
    world.command("nap-note save").stdin("## Task\nsaved while read-only").output().success();

    disk.make("rw");
    hooks.iter().for_each(|hook| _ = world.call(hook));
    let notes = files(&world.sandbox.octet_home().join("notes"));
    assert!(
        notes.values().any(|note| String::from_utf8_lossy(note).contains("saved while read-only"))
    );
}

#[test]
fn every_lock_is_held() {
    let mut world = World::new(180);
    let hooks = world.hooks();
    hooks.iter().for_each(|hook| _ = world.call(hook));
    let state = files(&world.sandbox.octet_home().join("state"));
    // As new, so that each hook wants to write again.
    state.keys().for_each(|path| _ = world.sandbox.write(path, ""));
    let held = Vec::from_iter(
        files(&world.sandbox.octet_home()).into_keys().map(|path| File::open(path).unwrap()),
    );
    held.iter().for_each(|file| file.lock().unwrap());

    assert_eq!(hooks.iter().filter(|hook| world.call(hook)).count(), 0);

    assert!(world.sandbox.read(".octet/errors.log").contains("another process holds the lock"));
    drop(held);
    world.assert_whole("held locks");
}

/// Moves every date in and on the files, which is what a jump of the clock the other way looks like.
fn shift(sandbox: &Sandbox, years: i32) {
    let year = time::OffsetDateTime::now_utc().year();
    for (path, bytes) in files(&sandbox.home()) {
        let modified = path.metadata().unwrap().modified().unwrap();
        if let Ok(text) = String::from_utf8(bytes) {
            let moved = |text: String, old: i32| {
                ["\"", " "].iter().fold(text, |text, before| {
                    text.replace(&format!("{before}{old}-"), &format!("{before}{}-", old + years))
                })
            };
            sandbox.write(&path, [year, year - 1].into_iter().fold(text, moved));
        }
        let span = Duration::from_secs(u64::from(years.unsigned_abs()) * 365 * 86_400);
        File::open(&path)
            .unwrap()
            .set_modified(if years < 0 { modified - span } else { modified + span })
            .unwrap();
    }
}

#[test]
fn the_clock_jumps_by_years() {
    for years in [-4, 4] {
        let mut world = World::new(180);
        let hooks = world.hooks();
        let stops = |world: &World| hooks.iter().filter(|hook| world.call(hook)).count();
        assert_eq!(stops(&world), 2);
        shift(&world.sandbox, years);
        // A new session's first record starts the pruning.
        let mut other = hooks[0].clone();
        other.event["session_id"] = "another".into();
        world.call(&other);

        assert_eq!(stops(&world) + stops(&world), 0, "{years}");
        let prompts = files(&world.sandbox.octet_home().join("prompts"));
        assert_eq!(
            prompts.values().filter(|bytes| *bytes == PROMPT.as_bytes()).count(),
            2,
            "{years}"
        );
        for line in commands(&world) {
            world.command(&line).stdin(KEPT).output().success();
        }
        world.assert_whole("a jump");
    }
}
