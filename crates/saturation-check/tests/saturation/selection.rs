//! Which session a command is about.

use octet_tests::{
    Run, Sandbox,
    fixture::{ClaudeLog, CodexLog, Log},
};

use crate::PROGRAM;

fn tokens(run: Run) -> u64 {
    run.output().success().json()["tokens"].as_u64().unwrap()
}

fn written_earlier(log: &impl Log) {
    let file = std::fs::File::options().write(true).open(log.path()).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
}

#[test]
fn a_flag_beats_the_hosts_variable_which_beats_the_newest() {
    let sandbox = Sandbox::new();
    let (mut claude, mut codex) = (ClaudeLog::new(&sandbox), CodexLog::new(&sandbox));
    written_earlier(claude.turn(1000));
    written_earlier(codex.turn(2000));
    let mut newest = ClaudeLog::new(&sandbox);
    newest.turn(3000).subagent().turn(4000);
    let json = || sandbox.run(PROGRAM, ["json"]);

    assert_eq!(tokens(json()), 3000);
    assert!(json().output().stderr.contains(&newest.id()), "a guess is named");
    assert_eq!(tokens(json().args(["--host", "codex"])), 2000);
    assert_eq!(tokens(json().env("CODEX_THREAD_ID", codex.id())), 2000);
    let in_claude = || json().env("CLAUDE_CODE_SESSION_ID", claude.id());
    assert_eq!(tokens(in_claude()), 1000);
    assert_eq!(tokens(in_claude().args(["--session", &codex.id()[28..]])), 2000);
}

#[test]
fn a_subfolder_belongs_to_its_project_and_another_folder_does_not() {
    let sandbox = Sandbox::new();
    ClaudeLog::new(&sandbox).turn(1000);
    let from = |file| {
        sandbox.run(PROGRAM, ["json"]).current_dir(sandbox.write(file, "").parent().unwrap())
    };
    assert_eq!(tokens(from("project/src/main.rs")), 1000);
    assert_eq!(from("elsewhere/file").output().code, 3);
}

#[test]
fn moved_host_folders_are_honoured() {
    let sandbox = Sandbox::new();
    ClaudeLog::new(&sandbox).turn(1000);
    CodexLog::new(&sandbox).turn(2000);
    for (folder, variable, expected) in [
        (sandbox.claude_home(), "CLAUDE_CONFIG_DIR", 1000),
        (sandbox.codex_home(), "CODEX_HOME", 2000),
    ] {
        let moved = sandbox.home().join(variable);
        std::fs::rename(folder, &moved).unwrap();
        let host = if expected == 1000 { "claude" } else { "codex" };
        let run = sandbox.run(PROGRAM, ["json", "--host", host]).env(variable, moved);
        assert_eq!(tokens(run), expected);
    }
}
