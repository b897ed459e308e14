//! `save`.

use octet_tests::Sandbox;
use serde_json::json;

use crate::{git, json, nap, saved, text};

#[test]
fn a_note_records_where_and_by_whom_it_was_written() {
    let sandbox = Sandbox::new();
    git(&sandbox, "init -b main");
    git(&sandbox, "commit --allow-empty -m first");
    git(&sandbox, "worktree add -b topic ../tree");
    let tree = sandbox.home().join("tree");

    let run = nap(&sandbox, "save").env("CODEX_THREAD_ID", "thread-1").current_dir(&tree);
    let note = json(run.stdin("## Task\nPort it"));

    let fields = ["project", "worktree", "branch", "host", "session"].map(|key| &note[key]);
    assert_eq!(json!(fields), json!([sandbox.project(), tree, "topic", "codex", "thread-1"]));
    assert_eq!([&note["id"], &note["commit"]].map(|it| it.as_str().unwrap().len()), [8, 40]);
}

#[test]
fn a_file_as_an_editor_saves_it_gives_the_clean_note() {
    let sandbox = Sandbox::new();
    let clean = "## Task\nPort it\n- [ ] one";
    sandbox
        .write("project/note.md", format!("\u{feff}\r\n{}\r\n\r\n", clean.replace('\n', "\r\n")));
    let id = saved(nap(&sandbox, "save note.md"), "");
    assert_eq!(text(&sandbox, &format!("show {id}")).trim_end(), clean);
}

#[test]
fn what_cannot_be_a_note_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (input, cause) in
        [(&b" \n"[..], "empty"), (b"\xff\xfea\0", "UTF-8"), (&[b'a'; 300_000], "256 KB")]
    {
        let output = nap(&sandbox, "save").stdin(input).output();
        assert!(output.code == 1 && output.stderr.contains(cause), "{output}");
    }
    assert_eq!(json(nap(&sandbox, "list")), json!([]));
}

#[test]
fn secrets_are_masked_and_named_and_code_is_not() {
    let sandbox = Sandbox::new();
    let kept = "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, apiKey = process.env.KEY";
    let body = format!("db.password = \"hunter2222\"\npostgres://app:s3cretPw9@db/x\n{kept}");

    let output = nap(&sandbox, "save --json").stdin(body).output().success();

    let all = format!("{output}{}", sandbox.read(output.json()["path"].as_str().unwrap()));
    assert!(
        !all.contains("hunter2222") && !all.contains("s3cretPw9") && all.contains(kept),
        "{all}"
    );
    assert!(output.stderr.contains("line 2"), "{output}");
}

#[test]
fn a_vanished_to_do_is_named_and_a_reworded_or_dropped_one_is_not() {
    let sandbox = Sandbox::new();
    let save = || nap(&sandbox, "save").env("CLAUDE_CODE_SESSION_ID", "one");
    saved(save(), "- [ ] port the CSV importer\n- [ ] write docs\n- [ ] tell the team\n- [x] plan");

    let note =
        json(save().stdin("- [x] Port the CSV importer, at last\n- [-] write docs (not wanted)"));

    assert_eq!(note["vanished"], json!(["tell the team"]));
    let other = nap(&sandbox, "save").env("CLAUDE_CODE_SESSION_ID", "two").stdin("other work");
    assert_eq!(json(other)["vanished"], json!([]));
}

#[test]
fn parallel_saves_all_arrive() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| crate::save(&sandbox, "work"));
        }
    });
    assert_eq!(json(nap(&sandbox, "list")).as_array().unwrap().len(), 16);
}
