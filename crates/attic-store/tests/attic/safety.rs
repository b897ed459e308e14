//! Secrets, paths, other people's folders, and parallel writers.

use std::{process::Stdio, thread, time::Duration};

use octet_tests::Sandbox;

use crate::{INDEX, PROGRAM, attic, attics_own, item, ok, stash};

#[test]
fn a_secret_in_any_field_is_refused_and_never_repeated() {
    let sandbox = Sandbox::new();
    for flag in ["--body", "--title", "--hook", "--decision-why", "--source-url", "--tags"] {
        let line = format!("stash --slug a {flag} https://app:s3cretPw9@db/x");
        let output = attic(&sandbox, &line).stdin("x").output();
        assert!(
            output.code == 2
                && output.stderr.contains("URL password on line 1")
                && !output.stderr.contains("s3cret"),
            "{output}"
        );
    }
    assert!(!sandbox.project().join(".attic").exists());

    stash(&sandbox, "a", "api_key = process.env.API_KEY");
    for line in ["edit a --body password=hunter2222", "verify a --note password=hunter2222"] {
        assert_eq!(attic(&sandbox, line).output().code, 2);
    }
    stash(&sandbox, "b --force", "password=hunter2222");
    let output = attic(&sandbox, "validate").output();
    assert!(
        output.code == 3
            && output.stdout.contains("ERROR INDEX.md: a secret")
            && output.stdout.contains("ERROR b: a secret"),
        "{output}"
    );
    assert!(!(ok(&sandbox, "recall b") + &ok(&sandbox, "index")).contains("hunter2222"));
}

#[test]
fn a_folder_of_something_elses_is_never_rewritten() {
    for name in ["INDEX.md", "photos.db"] {
        let sandbox = Sandbox::new();
        sandbox.write(format!("project/.attic/{name}"), "My things");
        for line in ["init", "rebuild", "stash --slug a --body b"] {
            assert!(attic(&sandbox, line).output().stderr.contains("belongs to something else"));
        }
        assert_eq!(std::fs::read_dir(sandbox.project().join(".attic")).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn no_slug_link_or_preapproved_flag_reaches_outside() {
    let sandbox = Sandbox::new();
    let private = sandbox.write("private.md", "zebra");
    assert!(stash(&sandbox, "../../../escape", "text").contains(".attic/items/escape.md"));
    std::os::unix::fs::symlink(&private, sandbox.home().join(item("link"))).unwrap();
    let in_claude = |line| attic(&sandbox, line).env("CLAUDE_CODE_SESSION_ID", "one").output().code;
    for line in [
        "recall ../../../private",
        "recall link",
        "recall zebra",
        "stash --slug link --body x",
        "stash --slug a --body x --files ../private.md",
        "stash --slug a --body-file ../private.md",
        "stash --slug a --body x --cwd ..",
    ] {
        assert_eq!(in_claude(line), 1, "{line}");
    }
    assert_eq!((sandbox.read(private).as_str(), in_claude("validate")), ("zebra", 3));
}

#[test]
fn validate_names_each_fault() {
    let sandbox = Sandbox::new();
    ok(&sandbox, "validate");
    for slug in ["twice", "twice", "gone", "undated"] {
        attics_own(&sandbox, slug, "");
    }
    std::fs::remove_file(sandbox.home().join(item("gone"))).unwrap();
    sandbox.write(item("undated"), "---\nkind: note\ndate: 2020-13-01\n---\n");
    let said = attic(&sandbox, "validate").output().stdout;
    for fault in [
        "twice: it has two",
        "gone: it has an index line and no file",
        "undated: it has no title",
        "undated: its date",
    ] {
        assert!(said.contains(&format!("ERROR {fault}")), "{said}");
    }
}

#[test]
fn a_writer_waits_for_attics_own_lock() {
    let sandbox = Sandbox::new();
    ok(&sandbox, "init");
    let lock = sandbox.home().join(format!("{INDEX}.lock"));
    std::fs::create_dir(&lock).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| stash(&sandbox, "a", "text"));
        thread::sleep(Duration::from_millis(700));
        assert!(!sandbox.home().join(item("a")).exists());
        std::fs::remove_dir(&lock).unwrap();
    });
    assert!(sandbox.read(INDEX).contains("[a]") && !lock.exists());
}

#[test]
fn parallel_writers_lose_no_acknowledged_stash_though_some_are_killed() {
    let sandbox = Sandbox::new();
    let write = |writer: u64| {
        let (mut random, mut acknowledged) = (fastrand::Rng::with_seed(writer), Vec::new());
        for round in 0..3 {
            let (slug, text) = (
                if round == 1 { "shared".into() } else { format!("own-{writer}") },
                format!("<{writer}.{round}>"),
            );
            let mut command = sandbox.command(PROGRAM);
            command.args(["stash", "--kind", "decision", "--slug", &slug, "--body", &text]);
            let mut child = command.stdout(Stdio::null()).spawn().unwrap();
            // Mostly just after it has written its item, with the lock in its hands.
            while writer.is_multiple_of(4) && child.try_wait().unwrap().is_none() {
                thread::sleep(Duration::from_millis(random.u64(1..4)));
                if std::fs::read_to_string(sandbox.home().join(item(&slug)))
                    .is_ok_and(|it| it.contains(&text))
                    || random.u16(..400) == 0
                {
                    child.kill().unwrap();
                }
            }
            acknowledged.extend(child.wait().unwrap().success().then_some((slug, text)));
        }
        acknowledged
    };
    let acknowledged: Vec<_> = thread::scope(|scope| {
        let writers = Vec::from_iter((0..32).map(|writer| scope.spawn(move || write(writer))));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });

    assert!(acknowledged.len() >= 72);
    let decisions = sandbox.read("project/.attic/DECISIONS.md");
    for (slug, text) in acknowledged {
        assert!(sandbox.read(item(&slug)).contains(&text) && decisions.contains(&text), "{text}");
        assert!(sandbox.read(INDEX).contains(&format!("[{slug}]")));
    }
    ok(&sandbox, "rebuild");
    ok(&sandbox, "validate");
}
