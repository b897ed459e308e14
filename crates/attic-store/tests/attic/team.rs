//! With git.

use octet_tests::{Output, Sandbox};

use crate::{INDEX, attics_own, ok, stash};

fn try_git(sandbox: &Sandbox, line: &str) -> Output {
    let who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    sandbox.run("git", who).args(line.split(' ')).output()
}

#[track_caller]
fn git(sandbox: &Sandbox, lines: &[&str]) -> String {
    lines.iter().map(|line| try_git(sandbox, line).success().stdout).collect()
}

const COMMIT: [&str; 2] = ["add -A", "commit -m work"];

#[test]
fn merges_and_rebases_keep_additions_edits_and_archiving() {
    for join in ["merge main -m merged", "rebase main"] {
        let sandbox = Sandbox::new();
        git(&sandbox, &["init -b main"]);
        for slug in ["archived", "edited", "kept"] {
            stash(&sandbox, slug, &format!("The text of {slug}."));
        }
        ok(&sandbox, "git-setup");
        ok(&sandbox, "git-setup");
        git(&sandbox, &[COMMIT[0], COMMIT[1], "branch topic"]);
        stash(&sandbox, "ours --kind decision", "mine");
        ok(&sandbox, "archive archived");
        git(&sandbox, &[COMMIT[0], COMMIT[1], "switch topic"]);
        stash(&sandbox, "theirs --kind decision", "yours");
        ok(&sandbox, "edit edited --hook better");

        git(&sandbox, &[COMMIT[0], COMMIT[1], join]);

        assert!(ok(&sandbox, "validate").starts_with("4 items, 0 errors"), "{join}");
        assert!(
            ok(&sandbox, "index").starts_with("4 items, 2 decisions")
                && sandbox.read(INDEX).contains("· better")
        );
        assert_eq!(sandbox.read("project/.gitattributes").lines().count(), 2);
    }
}

#[cfg(unix)]
#[test]
fn the_pre_commit_check_judges_what_is_staged() {
    let sandbox = Sandbox::new();
    git(&sandbox, &["init"]);
    stash(&sandbox, "a", "text");
    ok(&sandbox, "git-setup --pre-commit");
    git(&sandbox, &COMMIT);
    stash(&sandbox, "b --force --hook x", "password=hunter2222");
    git(&sandbox, &["add -A"]);
    ok(&sandbox, "edit b --body clean");

    let refused = try_git(&sandbox, COMMIT[1]);
    assert!(refused.code != 0 && refused.stderr.contains("ERROR b: a secret"), "{refused}");
    git(&sandbox, &COMMIT);

    let theirs = sandbox.write("project/.git/hooks/pre-commit", "theirs");
    assert!(
        ok(&sandbox, "git-setup --pre-commit").contains("not Octet's")
            && sandbox.read(theirs) == "theirs"
    );
}

#[test]
fn attics_own_items_are_judged_by_revision_and_ours_by_content() {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/a b.js", "one");
    git(&sandbox, &["init", COMMIT[0], COMMIT[1]]);
    let revision = git(&sandbox, &["rev-parse --short HEAD"]);
    attics_own(&sandbox, "old", &format!("revision: {revision}files: [src/a b.js]\n"));
    assert!(ok(&sandbox, "recall old").contains("· current"));

    sandbox.write("project/src/a b.js", "dirty");
    crate::attic(&sandbox, "stash --slug new --body text --files")
        .arg("src/a b.js")
        .output()
        .success();

    assert_eq!(
        ok(&sandbox, "review"),
        "- attic:old · possibly-stale · changed since: src/a b.js\n1 of 2 items to review.\n"
    );
}

#[cfg(unix)]
#[test]
fn a_clone_goes_on_working_once_the_program_is_gone() {
    let sandbox = Sandbox::new();
    git(&sandbox, &["init -b main"]);
    stash(&sandbox, "first", "text");
    ok(&sandbox, "git-setup --pre-commit");
    for file in ["project/.git/config", "project/.git/hooks/pre-commit"] {
        sandbox.write(file, sandbox.read(file).replace("/attic-store", "/gone"));
    }
    git(&sandbox, &[COMMIT[0], COMMIT[1], "branch topic"]);
    stash(&sandbox, "ours", "mine");
    git(&sandbox, &[COMMIT[0], COMMIT[1], "switch topic"]);
    stash(&sandbox, "theirs", "yours");
    git(&sandbox, &COMMIT);

    try_git(&sandbox, "merge main");

    assert!(
        ["[ours]", "[theirs]", "<<<<<<<"].iter().all(|text| sandbox.read(INDEX).contains(text))
    );
}
