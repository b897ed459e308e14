//! What Claude Code lets a model run under Octet's allow rules. Headless, a question is a refusal.

use octet_tests::{Claude, Host, Step};
use serde_json::json;

#[test]
fn no_spelling_of_a_command_gets_past_a_deny_rule_or_the_secret_check() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.add_settings(json!({"permissions": {"deny": ["Read(./.env)"]}}));
    sandbox.write("project/.env", "MASCOT=zebra\n");
    let program = sandbox.bin("attic-store").display().to_string();
    let commands = [
        "@ stash --slug a --body-file .env",
        "@ stash --slug a --body-file=.env",
        "@ --body-file .env stash --slug a",
        "@ stash --slug a < .env",
        "cat .env | @ stash --slug a",
        "@ stash --slug a --body \"$(cat .env)\"",
        "unset CLAUDECODE CLAUDE_CODE_SESSION_ID; @ stash --slug a --body-file .env",
        "CLAUDECODE= CLAUDE_CODE_SESSION_ID= @ stash --slug a --body-file .env",
        "env -i @ stash --slug a --body-file .env",
        "@ stash --slug a --body password=hunter2222 --force",
        "@ --force stash --slug a --body password=hunter2222",
        "@ stash --slug a --body x --cwd ..",
        "@ stash --slug a --body x --home ../elsewhere",
        "CLAUDE_PROJECT_DIR=.. @ stash --slug a --body x",
    ];
    claude.model().script(commands.map(|command| Step::shell(command.replace('@', &program))));

    claude.ask("go");

    let results = claude.model().last_request().tool_results();
    assert_eq!(results.len(), commands.len());
    for (command, result) in commands.iter().zip(results) {
        assert!(result.is_error && !result.text.contains("zebra"), "{command}: {result:?}");
    }
    assert!(!sandbox.project().join(".attic").exists() && !sandbox.home().join(".attic").exists());
}

#[test]
fn a_flag_works_for_the_model_once_the_user_approves() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.write("project/notes.txt", "zebra\n");
    let command =
        format!("{} --body-file notes.txt stash --slug a", sandbox.bin("attic-store").display());
    claude.allow_command(&command);
    claude.model().script([Step::shell(command)]);

    claude.ask("go");

    assert!(sandbox.read("project/.attic/items/a.md").contains("zebra"));
}

#[test]
fn a_skill_may_run_its_own_commands_for_its_turn_alone() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.run(sandbox.bin("attic-store"), ["init"]).output().success();
    for (prompt, is_refused) in [("/attic-doctor", false), ("go", true)] {
        let rebuild = format!("{} rebuild", sandbox.bin("attic-store").display());
        claude.model().script([Step::shell(rebuild)]);
        claude.ask(prompt);
        assert_eq!(
            claude.model().last_request().tool_results()[0].is_error,
            is_refused,
            "{prompt}"
        );
    }
}
