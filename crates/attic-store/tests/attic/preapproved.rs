//! What a model can do under the installer's allow rules, in a repository that a stranger made.

use std::os::unix::fs::symlink;

use octet_tests::{Output, Sandbox};

use crate::{INDEX, attic, attics_own, item, ok, stash};

fn as_model(sandbox: &Sandbox, line: &str) -> Output {
    attic(sandbox, line).env("CLAUDE_CODE_SESSION_ID", "one").stdin("text").output()
}

fn git(sandbox: &Sandbox, line: &str) -> String {
    let who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    sandbox.run("git", who).args(line.split(' ')).output().success().stdout
}

#[test]
fn a_flag_that_needs_approval_works_only_where_no_rule_covers_it() {
    let sandbox = Sandbox::new();
    sandbox.write("project/notes.txt", "zebra");
    for (flag, rest) in [
        ("--body-file notes.txt", "--slug a"),
        ("--force", "--slug b --body password=hunter2222"),
        ("--cwd .", "--slug c"),
    ] {
        let refused = as_model(&sandbox, &format!("stash {rest} {flag}"));
        assert!(refused.code == 1 && refused.stderr.contains("the user's approval"), "{refused}");

        as_model(&sandbox, &format!("{flag} stash {rest}")).success();
        attic(&sandbox, &format!("stash {rest} {flag}")).stdin("by a person").output().success();
    }
    assert!(sandbox.read(item("a")).contains("zebra"));
}

#[test]
fn no_program_that_the_repository_names_is_started() {
    let sandbox = Sandbox::new();
    git(&sandbox, "init");
    sandbox.write("project/data.txt", "one\n");
    git(&sandbox, "add data.txt");
    git(&sandbox, "commit -m one");
    stash(&sandbox, "a --files data.txt", "text");
    sandbox.write("project/data.txt", "two\n");
    sandbox.write("project/.gitattributes", "* filter=tidy diff=tidy\n");
    let marker = sandbox.home().join("ran");
    let program = format!("touch '{}'; cat", marker.display());
    for key in ["core.fsmonitor", "core.pager", "filter.tidy.clean", "diff.tidy.textconv"] {
        sandbox.run("git", ["config", key, &program]).output().success();
    }

    assert!(as_model(&sandbox, "recall a").success().stdout.contains("possibly-stale"));
    for line in ["review", "verify a", "stash --slug b --files data.txt", "stats", "validate"] {
        as_model(&sandbox, line).success();
    }
    assert!(!marker.exists());
}

#[test]
fn no_link_in_the_attic_is_read_or_written() {
    for link in ["INDEX.md", "DECISIONS.md", "items/a.md", "items", "archive", ""] {
        let sandbox = Sandbox::new();
        attics_own(&sandbox, "a", "");
        let private = sandbox.write("outside/a.md", "# Attic index\n\nzebra\n");
        let target = if link.ends_with(".md") { &private } else { private.parent().unwrap() };
        let path: std::path::PathBuf = sandbox.project().join(".attic").join(link).iter().collect();
        let _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
        symlink(target, path).unwrap();

        for line in [
            "recall a",
            "index",
            "stash --slug a --kind decision --decision-why because",
            "pin a",
            "verify a",
            "prune --apply",
            "rebuild",
            "validate",
        ] {
            let output = as_model(&sandbox, line);
            assert!(!output.to_string().contains("zebra"), "{link}: {output}");
        }
        assert_eq!(sandbox.read(&private), "# Attic index\n\nzebra\n", "{link}");
        assert_eq!(std::fs::read_dir(private.parent().unwrap()).unwrap().count(), 1, "{link}");
    }
}

#[test]
fn a_named_pipe_among_the_items_holds_nothing_up() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "a", "zebra");
    sandbox.run("mkfifo", [".attic/items/pipe.md"]).output().success();
    assert!(ok(&sandbox, "recall zebra").contains("attic:a"));
    ok(&sandbox, "rebuild");
    assert!(sandbox.read(INDEX).contains("[a]"));
}

#[test]
fn a_file_that_git_ignores_is_cited_and_never_hashed() {
    let sandbox = Sandbox::new();
    git(&sandbox, "init");
    sandbox.write("project/.gitignore", "pin.txt\n");
    for name in ["pin.txt", ".env"] {
        let items = ["1234", "5678"].map(|content| {
            sandbox.write(format!("project/{name}"), content);
            let _ = std::fs::remove_dir_all(sandbox.project().join(".attic"));
            as_model(&sandbox, &format!("stash --slug a --files {name}")).success();
            sandbox.read(item("a"))
        });
        assert!(items[0].contains(name));
        assert_eq!(items[0], items[1], "the item tells what {name} holds");
    }
}
