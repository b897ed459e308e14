//! `wake`, `list` and `wake-all`.

use octet_tests::Sandbox;
use serde_json::json;

use crate::{git, json, nap, save, saved, text};

#[test]
fn the_only_note_is_loaded_with_its_age_and_the_commits_since() {
    let sandbox = Sandbox::new();
    git(&sandbox, "init -b main");
    git(&sandbox, "commit --allow-empty -m first");
    save(&sandbox, "Port it");
    git(&sandbox, "switch -c topic");
    git(&sandbox, "commit --allow-empty -m second");

    let page = text(&sandbox, "wake");

    for part in ["s ago", "was main and is now topic", "1 commit since", " second", "Port it"] {
        assert!(page.contains(part), "{part}: {page}");
    }
    assert_eq!(json(nap(&sandbox, "list"))[0]["state"], "woken");
}

#[test]
fn a_window_gets_its_own_note_and_a_stranger_the_choice() {
    let sandbox = Sandbox::new();
    let at = |window, line| nap(&sandbox, line).env("CLAUDE_PID", window);
    let ids = ["1", "2"].map(|window| saved(at(window, "save"), "work"));
    let choice = at("3", "wake").output().success().stdout;
    assert!(choice.contains("not certain") && ids.iter().all(|id| choice.contains(id)));
    assert_eq!(json(at("1", "wake"))["note"]["id"], ids[0]);
}

#[test]
fn another_worktrees_note_is_offered_and_another_projects_is_not() {
    let sandbox = Sandbox::new();
    git(&sandbox, "init");
    git(&sandbox, "commit --allow-empty -m first");
    git(&sandbox, "worktree add ../tree");
    saved(nap(&sandbox, "save").current_dir(sandbox.temp()), "elsewhere");
    assert_eq!(nap(&sandbox, "wake").output().code, 1);

    let id = saved(nap(&sandbox, "save").current_dir(sandbox.home().join("tree")), "beside");
    let page = text(&sandbox, "wake");
    assert!(page.contains("not certain") && !page.contains("elsewhere"), "{page}");
    assert!(text(&sandbox, "wake --list all").contains("elsewhere"));
    assert!(text(&sandbox, &format!("wake {}", id.to_uppercase())).contains("another folder"));
}

#[test]
fn keywords_rank_notes_archive_memory_and_attic_together() {
    let sandbox = Sandbox::new();
    let best = save(&sandbox, "Refreshing tokens fails\nThe token refresh races.");
    let old = save(&sandbox, "Old work\nOne token was rotated.");
    text(&sandbox, &format!("archive {old}"));
    save(&sandbox, "Paint the shed");
    sandbox.write(".codex/memories/MEMORY.md", "Lexers emit a token.");
    sandbox.write("project/.attic/items/cache.md", "Refresh the cache nightly.");

    let hits = json(nap(&sandbox, "wake token refresh"));

    let mut sources: Vec<_> =
        hits.as_array().unwrap().iter().map(|hit| hit["source"].to_string()).collect();
    sources.sort();
    assert_eq!(sources.concat().replace('"', " "), " archive  attic  memory  note ");
    assert_eq!(hits[0]["handle"], best);
    assert!(text(&sandbox, "wake --memory").contains("Lexers emit"));
    assert_eq!(nap(&sandbox, "wake zebra").output().code, 1);
}

#[test]
fn a_checkpoint_is_read_where_it_lies_and_never_changed() {
    let sandbox = Sandbox::new();
    let body = "# k7f3a1c2 | 2026-01-02 03:04\n## 任務\nOld task\n- [ ] one\npassword=hunter2222\n";
    let path = sandbox.write(".claude/summaries/k7f3a1c2.md", body);
    let page = text(&sandbox, "wake k7f3a1c2");
    assert!(
        page.contains("a checkpoint") && page.contains("Old task") && !page.contains("hunter2222")
    );

    text(&sandbox, "archive k7f3a1c2");
    assert_eq!((json(nap(&sandbox, "list")), sandbox.read(path)), (json!([]), body.into()));
}

#[test]
fn what_is_due_is_listed_first() {
    let sandbox = Sandbox::new();
    for task in ["later\n## Due\n2999-01-01", "past\n## Due\nby 2020-05-01", "no date"] {
        save(&sandbox, task);
    }
    let list = text(&sandbox, "list");
    let ends = ["past  [overdue: 2020-05-01]", "later  [due: 2999-01-01]", "no date"];
    assert_eq!(
        list.lines().skip(1).zip(ends).filter(|(line, end)| line.ends_with(end)).count(),
        3,
        "{list}"
    );
}

#[test]
fn wake_all_takes_each_unfinished_worktree_once() {
    let sandbox = Sandbox::new();
    save(&sandbox, "one\n- [ ] open");
    let newer = save(&sandbox, "two\n- [ ] open");
    saved(nap(&sandbox, "save").current_dir(sandbox.temp()), "- [x] done");
    let plan = text(&sandbox, "wake-all --dry-run --host codex");
    assert_eq!(
        plan,
        format!("Would open {}: codex '$oct-wake {newer}'\n", sandbox.project().display())
    );
}
