//! A note outlasts a handoff, an editor and a move of its project.

use std::path::PathBuf;

use octet_tests::{
    Run, Sandbox, Usage,
    fixture::{ClaudeLog, Log},
};

use crate::{git, json, nap, save, saved, text};

fn in_session(run: Run, log: &ClaudeLog) -> Run {
    run.env("CLAUDE_CODE_SESSION_ID", log.id())
}

#[test]
fn a_handoff_adds_to_a_written_note_until_another_is_written() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.prompt("Port the importer").answer("Started", Usage::warm(9000));
    let save = |line: &str, body: &str| saved(in_session(nap(&sandbox, line), &log), body);
    let first = save("save", "## Task\nPort it\n## Key Findings\nThe cursor skips a page");
    let state = || {
        let notes = json(nap(&sandbox, "list"));
        let note = notes.as_array().unwrap().iter().find(|note| note["id"] == *first).unwrap();
        note["state"].clone()
    };

    let handoffs = [(); 2].map(|()| save("save --from-transcript", ""));

    assert_eq!(state(), "pending");
    assert!(
        !text(&sandbox, "dream").lines().any(|row| row.contains(&first) && row.contains("archive"))
    );
    let woken = text(&sandbox, "wake");
    assert!(woken.starts_with(&format!("Note {}", handoffs[1])), "{woken}");
    assert_eq!(woken.matches("The cursor skips a page").count(), 1, "{woken}");
    assert_eq!(state(), "woken");

    save("save", "## Task\nThe rest");
    assert_eq!(state(), "replaced");
}

#[test]
fn a_long_note_in_a_handoff_keeps_its_headings_and_says_where_the_rest_is() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(9000);
    let body = format!("## Key Findings\n{}\n## Next Steps\nShip it", "a finding\n".repeat(2000));
    let id = saved(in_session(nap(&sandbox, "save"), &log), &body);
    saved(in_session(nap(&sandbox, "save --from-transcript"), &log), "");

    let woken = text(&sandbox, "wake");

    assert!(woken.len() < 9700 && woken.contains("> ## Next Steps\n> Ship it"), "{woken}");
    assert!(woken.contains("Read all of it first: ") && woken.contains(&format!("{id}.md")));
}

#[test]
fn a_renamed_project_keeps_its_notes_though_another_takes_its_name() {
    let sandbox = Sandbox::new();
    let id = save(&sandbox, "Finish the basket page");
    let moved = sandbox.home().join("web-shop");
    std::fs::rename(sandbox.project(), &moved).unwrap();
    std::fs::create_dir(sandbox.project()).unwrap();

    let woken = nap(&sandbox, "wake").current_dir(&moved).output().success().stdout;

    assert!(woken.starts_with(&format!("Note {id}")) && !woken.contains("another folder"));
}

#[test]
fn a_repository_that_was_copied_away_is_known_by_its_commits() {
    let sandbox = Sandbox::new();
    git(&sandbox, "init");
    git(&sandbox, "commit --allow-empty -m one");
    let id = save(&sandbox, "Finish the basket page");
    git(&sandbox, "clone . ../copy");
    let wake = || nap(&sandbox, "wake").current_dir(sandbox.home().join("copy")).output();
    assert_eq!(wake().code, 1, "while the first is there, a clone is another project");

    std::fs::remove_dir_all(sandbox.project()).unwrap();

    assert!(wake().success().stdout.starts_with(&format!("Note {id}")));
}

#[test]
fn an_edited_note_is_listed_and_archived_as_before() {
    type Edit = fn(String) -> String;
    let edits: [(&str, Edit); 4] = [
        ("abcd1234.md", |text| format!("\n\u{feff}{text}")),
        ("abcd1234.md", |text| text.replace("---\n", "--- \r\n")),
        ("abcd1234.md", |text| text.replace("kind: nap", "Kind: 'nap' # mine")),
        ("ABCD1234.MD", |text| text),
    ];
    for (name, edit) in edits {
        let sandbox = Sandbox::new();
        let before = json(nap(&sandbox, "save").stdin("## Task\nFinish it\n- [ ] totals"));
        let path = PathBuf::from(before["path"].as_str().unwrap());
        sandbox.write(path.with_file_name(name), edit(sandbox.read(&path)));
        std::fs::remove_file(path).unwrap();

        let after = json(nap(&sandbox, "list"))[0].take();
        for key in ["title", "created", "project", "open_todos"] {
            assert_eq!(after[key], before[key], "{key}");
        }
        text(&sandbox, "archive abcd1234");
        assert_eq!(text(&sandbox, "list").trim(), "There are no notes.");
    }
}

#[test]
fn a_model_searches_the_hosts_memory_only_with_approval() {
    let sandbox = Sandbox::new();
    sandbox.write(".codex/memories/MEMORY.md", "Prices are kept in cents");
    let as_model = |line| nap(&sandbox, line).env("CLAUDECODE", "1").output();
    assert!(text(&sandbox, "wake cents").contains("kept in cents"));
    assert_eq!([as_model("wake cents").code, as_model("wake --memory").code], [1, 1]);
    assert!(as_model("--memory wake").stdout.contains("kept in cents"));
}

#[cfg(unix)]
#[test]
fn a_draft_that_is_a_link_is_not_read() {
    let sandbox = Sandbox::new();
    let log = ClaudeLog::new(&sandbox);
    let draft = sandbox.write(format!(".octet/drafts/{}.md", log.id()), "");
    std::fs::remove_file(&draft).unwrap();
    std::os::unix::fs::symlink(sandbox.write("private.txt", "zebra"), draft).unwrap();
    let output = in_session(nap(&sandbox, "save --draft"), &log).output();
    assert!(output.code == 1 && output.stderr.contains("is a link"), "{output}");
}
