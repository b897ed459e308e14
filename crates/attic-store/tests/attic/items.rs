//! Stashing, finding and tidying.

use octet_tests::Sandbox;
use serde_json::json;

use crate::{INDEX, attic, attics_own, item, ok, stash};

#[test]
fn the_files_have_attics_format() {
    let sandbox = Sandbox::new();
    let run = attic(
        &sandbox,
        "stash --kind decision --tags DB,x --decision-why simpler --commands a,b --title",
    );
    let said =
        run.args(["Use SQLite!", "--body", "--one file (no · server)"]).output().success().stdout;

    assert_eq!(said, "Stashed `attic:use-sqlite` -> .attic/items/use-sqlite.md\n");
    let text = sandbox.read(item("use-sqlite"));
    let date = &text.split("date: ").nth(1).unwrap()[..10];
    let head = format!(
        "title: Use SQLite!\nkind: decision\ndate: {date}\ntags: [db, x]\ntype: decision\nconfidence: unverified\ncommands: [a%2Cb]\nhook: --one file no - server"
    );
    assert_eq!(text, format!("---\n{head}\n---\n\n--one file (no · server)\n"));
    assert_eq!(
        sandbox.read(INDEX),
        "# Attic index\n\n- [use-sqlite](items/use-sqlite.md) · decision · --one file no - server\n"
    );
    assert_eq!(
        sandbox.read("project/.attic/DECISIONS.md"),
        format!("# Decisions\n\n- {date} · Use SQLite! · because simpler\n")
    );
}

#[test]
fn an_update_adds_to_an_item_also_in_the_archive_and_an_edit_replaces() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "a --title First --tags x", "one");
    stash(&sandbox, "b", "other");
    ok(&sandbox, "archive a");
    stash(&sandbox, "a --title Second --tags y", "two");

    let found = attic(&sandbox, "recall attic:a --json").output().json();
    assert_eq!(
        json!([found["title"], found["tags"], found["archived"]]),
        json!(["First", ["x", "y"], false])
    );
    assert!(found["body"].as_str().unwrap().starts_with("one\n\n## Update 2"));
    assert!(sandbox.read(INDEX).ends_with("finding · two\n"));

    ok(&sandbox, "edit --slug a --body three");
    assert!(sandbox.read(item("a")).ends_with("hook: two\n---\n\nthree\n"));
}

#[test]
fn a_hand_edited_folder_loses_nothing() {
    let sandbox = Sandbox::new();
    attics_own(&sandbox, "old", "mine: [kept]\n");
    let edited =
        sandbox.read(item("old")).replace("kind: finding", "Kind: Idea").replace('\n', "\r\n");
    sandbox.write(item("old"), format!("\u{feff}{edited}"));
    sandbox.write(INDEX, (sandbox.read(INDEX) + "A remark.\n").replace('\n', "\r\n"));
    sandbox.write(item("My Note"), "No head at all, about zebras.");

    for line in ["pin old", "archive old", "archive old --restore", "rebuild"] {
        ok(&sandbox, line);
    }

    let (text, index) = (sandbox.read(item("old")), sandbox.read(INDEX));
    assert!(
        ["title: [An] old one", "Kind: Idea", "mine: [kept]", "pinned: true"]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );
    assert!(index.contains("A remark.") && index.contains("· note · the hook of old"), "{index}");
    assert!(ok(&sandbox, "recall zebra").starts_with("attic:My Note"));
}

#[test]
fn rebuild_brings_back_every_hook() {
    let sandbox = Sandbox::new();
    attics_own(&sandbox, "old", "");
    stash(&sandbox, "new --hook mine", "text");
    ok(&sandbox, "rebuild");
    let index = sandbox.read(INDEX);
    std::fs::remove_file(sandbox.home().join(INDEX)).unwrap();
    assert_eq!(attic(&sandbox, "validate").output().code, 3);

    assert!(
        ok(&sandbox, "rebuild --dry-run").contains("2 added")
            && !sandbox.home().join(INDEX).exists()
    );
    ok(&sandbox, "rebuild");
    assert_eq!(sandbox.read(INDEX), index);
}

#[test]
fn titles_in_any_script_get_their_own_items_from_any_subfolder() {
    let sandbox = Sandbox::new();
    ok(&sandbox, "init");
    let below = sandbox.write("project/src/deep/x", "").with_file_name("");
    for title in ["缓存失效", "登录失败", "Кэш"] {
        attic(&sandbox, "stash --title")
            .arg(title)
            .stdin(title)
            .current_dir(&below)
            .output()
            .success();
    }
    assert!(ok(&sandbox, "validate").starts_with("3 items, 0 errors, 0 warnings"));
    assert!(ok(&sandbox, "recall 登录").contains("登录失败"));
}

#[test]
fn recall_ranks_by_words_in_any_form() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "race", "refreshToken in auth/session_store.rs is called twice");
    stash(&sandbox, "lexer", "A token is a token, and the lexer makes a token");
    stash(&sandbox, "shed", "Paint it");
    let best = |words: &str| attic(&sandbox, &format!("recall --json {words}")).output().json();
    let found = best("refreshing tokens");
    assert_eq!(
        json!([found["slug"], found["also"], best("sessions")["slug"]]),
        json!(["race", ["lexer"], "race"])
    );
    assert_eq!(attic(&sandbox, "recall zebra").output().code, 1);
}

#[test]
fn a_search_of_output_leaves_out_the_earlier_runs() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "run --kind output", "start\npanicked");
    stash(&sandbox, "run --kind output", "start\npassed");
    let said = ok(&sandbox, "recall run --grep pa");
    assert!(
        said.contains("\n7: passed\n")
            && !said.contains("panicked")
            && said.contains("--lines 1-3"),
        "{said}"
    );
    assert!(ok(&sandbox, "recall run --grep pa --lines 1-").contains("2: panicked"));
}

#[test]
fn output_cannot_pass_for_a_newer_run() {
    let sandbox = Sandbox::new();
    let output = "## Update 2026-01-01\npanicked\n## Update 2026-01-02\nend";
    stash(&sandbox, "run --kind output", output);
    assert!(ok(&sandbox, "recall run --grep panicked").ends_with("\n2: panicked\n"));

    stash(&sandbox, "run --kind output", output);
    let said = ok(&sandbox, "recall run --grep panicked");
    assert!(said.contains("\n9: panicked\n") && said.contains("starts at line 6."), "{said}");
}

#[test]
fn long_output_is_kept_whole_and_masked_and_comes_back_in_parts() {
    let sandbox = Sandbox::new();
    let mut lines = Vec::from_iter((1..=5000).map(|number| format!("test {number} ... ok")));
    lines[2499] = "\x1b[31merror\x1b[0m: password=hunter2222".into();

    let said = stash(&sandbox, "run --kind output", &lines.join("\n"));

    assert!(
        said.len() < 500
            && said.contains("\n2500: error: password=<masked")
            && said.contains("\n5000: test 5000"),
        "{said}"
    );
    assert!(
        !sandbox.read(item("run")).contains("hunter2222") && ok(&sandbox, "recall run").len() < 600
    );
    assert!(
        ok(&sandbox, "recall run --lines 7-8")
            .ends_with("\n\n7: test 7 ... ok\n8: test 8 ... ok\n")
    );
    assert!(
        ok(&sandbox, "recall run --grep TEST.(42|43)\\s")
            .ends_with("\n\n42: test 42 ... ok\n43: test 43 ... ok\n")
    );
}

#[test]
fn changed_evidence_is_noticed_without_git() {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/a b.rs", "one\n");
    sandbox.write("project/src/c.rs", "one\n");
    let run = attic(&sandbox, "stash --slug x --files").arg(sandbox.project().join("src/a b.rs"));
    run.stdin("See src/c.rs:12.").output().success();
    sandbox.write("project/src/c.rs", "one\r\n");
    assert!(ok(&sandbox, "recall x").contains("current\nFiles: src/a b.rs, src/c.rs\n"));

    sandbox.write("project/src/c.rs", "two\n");
    assert!(ok(&sandbox, "recall x").contains("(changed since: src/c.rs)"));
    assert!(ok(&sandbox, "review").contains("attic:x · possibly-stale"));
    ok(&sandbox, "verify x --note holds");
    assert!(ok(&sandbox, "review").starts_with("0 of 1"));
    ok(&sandbox, "verify x --stale");
    assert!(ok(&sandbox, "review").contains("needs-review · it was flagged"));
}

#[test]
fn prune_archives_only_old_unpinned_items_and_only_when_told() {
    let sandbox = Sandbox::new();
    attics_own(&sandbox, "old", "");
    attics_own(&sandbox, "pinned", "pinned: true\n");
    stash(&sandbox, "new", "text");
    sandbox.write("project/.attic/archive/old.md", "an earlier one");
    assert!(
        ok(&sandbox, "prune --older-than 1y").contains("1 item older")
            && ok(&sandbox, "index").starts_with("3 items")
    );
    assert!(ok(&sandbox, "prune --kind plan --apply").contains("Archived 0"));

    ok(&sandbox, "prune --apply");

    assert!(
        ok(&sandbox, "index").starts_with("2 items")
            && ok(&sandbox, "recall old").contains("archived")
    );
    assert_eq!(sandbox.read("project/.attic/archive/old-2.md"), "an earlier one");
}
