//! A link among the notes or the drafts leads no read and no write outside.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, Log},
    tree,
};

use crate::{PROGRAM, nap, save, text};

const PRIVATE: &str = "## Task\nThe diary's zebra\n";

fn link(sandbox: &Sandbox, name: &str, target: impl AsRef<Path>) {
    let path = sandbox.home().join(name);
    fs_err::create_dir_all(path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(sandbox.home().join(target), path).unwrap();
}

fn greeting(sandbox: &Sandbox) -> String {
    let mut event = ClaudeLog::new(sandbox).event("SessionStart");
    event["source"] = "startup".into();
    sandbox.run(PROGRAM, ["on-event"]).stdin(event.to_string()).output().success().stdout
}

#[test]
fn a_link_is_no_note() {
    for (name, target) in [
        (".octet/notes/aaaaaaaa.md", "private/aaaaaaaa.md"),
        (".octet/notes/AAAAAAAA.MD", "private/aaaaaaaa.md"),
        (".octet/notes/archive/aaaaaaaa.md", "private/aaaaaaaa.md"),
        (".octet/notes/archive", "private"),
        (".claude/summaries/aaaaaaaa.md", "private/aaaaaaaa.md"),
        (".claude/summaries/archive", "private"),
    ] {
        let sandbox = Sandbox::new();
        let own = save(&sandbox, "Port the importer");
        sandbox.write("private/aaaaaaaa.md", PRIVATE);
        link(&sandbox, name, target);

        assert!(!greeting(&sandbox).contains("zebra"), "{name}");
        for line in ["list --all", "dream", "wake diary", "wake aaaaaaaa", "show aaaaaaaa"] {
            let output = nap(&sandbox, line).output();
            assert!(!output.to_string().contains("zebra"), "{name}: {output}");
        }
        assert_ne!(nap(&sandbox, "restore aaaaaaaa").output().code, 0, "{name}");
        assert!(text(&sandbox, "list").contains(&own), "{name}");
        save(&sandbox, "Saving still works");
    }
}

#[test]
fn no_change_follows_a_link() {
    for (name, target, command) in [
        ("archive", "private", "archive"),
        ("archive/ID.md", "private/new", "archive"),
        ("woken", "private", "wake"),
        ("woken/ID", "private/new", "wake"),
        (".lock", "private/new", "archive"),
    ] {
        let sandbox = Sandbox::new();
        let id = save(&sandbox, "Port the importer");
        sandbox.write("private/diary.md", PRIVATE);
        let before = tree::files(&sandbox.home().join("private"));
        fs_err::remove_file(sandbox.octet_home().join("notes/.lock")).unwrap();
        link(&sandbox, &format!(".octet/notes/{}", name.replace("ID", &id)), target);

        let output = nap(&sandbox, &format!("{command} {id}")).output();

        // A note that cannot be marked is loaded all the same.
        let expected = if command == "wake" { "Port the importer" } else { "is a link" };
        assert!(output.to_string().contains(expected), "{name}: {output}");
        assert_eq!(tree::files(&sandbox.home().join("private")), before, "{name}");
        assert!(text(&sandbox, "list").contains(&id), "{name}");
    }
}

#[test]
fn what_lies_behind_linked_drafts_or_prompts_is_neither_saved_nor_swept() {
    let sandbox = Sandbox::new();
    let session = ClaudeLog::new(&sandbox).id();
    let diary = sandbox.write(format!("private/{session}.md"), PRIVATE);
    let ten_days_ago = SystemTime::now() - Duration::from_secs(10 * 86_400);
    std::fs::File::open(&diary).unwrap().set_modified(ten_days_ago).unwrap();
    link(&sandbox, ".octet/drafts", "private");
    link(&sandbox, ".octet/prompts", "private");

    let output = nap(&sandbox, "save --draft").env("CLAUDE_CODE_SESSION_ID", &session).output();
    greeting(&sandbox);

    assert!(output.code != 0 && output.stderr.contains("is a link"), "{output}");
    assert_eq!(sandbox.read(diary), PRIVATE);
}

#[test]
fn the_home_or_the_notes_folder_may_be_a_link() {
    for name in [".octet", ".octet/notes"] {
        let sandbox = Sandbox::new();
        fs_err::create_dir(sandbox.home().join("synced")).unwrap();
        link(&sandbox, name, "synced");

        let id = save(&sandbox, "Port the importer");

        assert!(greeting(&sandbox).contains(&id));
        assert!(text(&sandbox, &format!("wake {id}")).contains("Port the importer"));
        text(&sandbox, &format!("archive {id}"));
        text(&sandbox, &format!("restore {id}"));
        assert!(text(&sandbox, "list").contains("woken"));
    }
}
