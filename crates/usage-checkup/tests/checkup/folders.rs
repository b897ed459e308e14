//! Where logs are found, and which project they count for.

use std::path::Path;

use octet_tests::fixture::{ClaudeLog, CodexLog, Log};

use super::*;

#[test]
fn claude_codes_older_folders_count_once_and_outlast_their_logs() {
    let sandbox = Sandbox::new();
    let [a, b, c, d] =
        [("a", 1), ("b", 20), ("c", 300), ("d", 4000)].map(|(id, n)| response(id, n));
    sandbox.write(LOG, lines(&[a.clone(), b]));
    sandbox.write(".config/claude/projects/work/one.jsonl", lines(&[a]));
    sandbox.write(".config/claude/projects/work/two.jsonl", lines(&[c]));
    sandbox.write("elsewhere/claude/projects/work/three.jsonl", lines(&[d]));
    let output_with = |name, folder: &str| {
        let run = checkup(&sandbox, "report --json");
        let run = run.env(name, sandbox.home().join(folder));
        run.output().success().json()["total"]["output"].take()
    };
    assert_eq!(output_with("XDG_CONFIG_HOME", ".config"), 321);
    assert_eq!(output_with("XDG_CONFIG_HOME", "elsewhere"), 4321);
    assert_eq!(output_with("CLAUDE_CONFIG_DIR", ".claude"), 21);

    std::fs::remove_dir_all(sandbox.home().join(".config/claude")).unwrap();
    assert_eq!(output_with("XDG_CONFIG_HOME", ".config"), 321);
}

#[cfg(unix)]
#[test]
fn a_link_between_the_two_folders_counts_nothing_twice() {
    for (link, target) in
        [(".config/claude", ".claude"), (".config/claude/projects", ".claude/projects")]
    {
        let sandbox = Sandbox::new();
        sandbox.write(LOG, lines(&[response("a", 5)]));
        let link = sandbox.home().join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(sandbox.home().join(target), link).unwrap();
        let run = checkup(&sandbox, "report --json");
        assert_eq!(run.output().success().json()["total"]["output"], 5);
    }
}

fn work_in(sandbox: &Sandbox, folder: &str, remote: Option<&str>) {
    let fields = json!({"cwd": sandbox.home().join(folder), "git": {"repository_url": remote}});
    CodexLog::new(sandbox).turn(9000).describe(fields);
}

/// Each as `FOLDER CALLS`.
fn projects(sandbox: &Sandbox) -> Vec<String> {
    let line = |row: &Value| {
        let folder = Path::new(row["key"].as_str().unwrap()).strip_prefix(sandbox.home()).unwrap();
        format!("{} {}", folder.display(), row["calls"]).replace('\\', "/")
    };
    let report = json(sandbox, "report --by project");
    let mut all = Vec::from_iter(report["rows"].as_array().unwrap().iter().map(line));
    all.sort();
    all
}

#[test]
fn the_codex_apps_worktrees_count_for_their_repository() {
    let sandbox = Sandbox::new();
    let ours = Some("https://me:swordfish@example.invalid/team/shop.git");
    work_in(&sandbox, ".codex/worktrees/4af0/shop", ours);
    work_in(&sandbox, ".codex/worktrees/9c1e/shop/web", Some("git@example.invalid:team/shop"));
    work_in(&sandbox, ".codex/worktrees/0b00/shop", Some("https://example.invalid/rival/shop"));
    assert_eq!(
        projects(&sandbox),
        [".codex/worktrees/0b00/shop 1", ".codex/worktrees/4af0/shop 2"]
    );

    work_in(&sandbox, "work/shop", ours);
    assert_eq!(projects(&sandbox), [".codex/worktrees/0b00/shop 1", "work/shop 3"]);

    sandbox.write(
        "theirs/shop/.git/config",
        "[remote \"origin\"]\n\turl = git@example.invalid:rival/shop.git\n",
    );
    ClaudeLog::new(&sandbox).turn(9000).move_to(&sandbox.home().join("theirs/shop"));
    assert_eq!(projects(&sandbox), ["theirs/shop 2", "work/shop 3"]);

    work_in(&sandbox, ".codex/worktrees/77aa/notes", None);
    work_in(&sandbox, "notes", None);
    assert_eq!(projects(&sandbox), ["notes 2", "theirs/shop 2", "work/shop 3"]);

    let ledger = std::fs::read(sandbox.octet_home().join("ledger.sqlite")).unwrap();
    assert!(!String::from_utf8_lossy(&ledger).contains("swordfish"));
}
