//! attic-store and its skills, installed, with the hosts' default permissions.

use octet_tests::{Claude, Codex, Host, Kind, Request, Sandbox, Step, on_both_hosts};
use serde_json::json;

on_both_hosts!(
    terminal_a_stashed_line_comes_back_once_after_a_compaction_and_after_clear,
    a_resumed_session_has_the_index_once_and_a_subagent_has_the_rules,
    the_skills_arguments_stay_text_and_git_is_set_up,
    a_project_without_an_attic_gets_no_rules_and_keeps_to_the_budget,
);

const LINE: &str = "- race · finding · the token is refreshed twice";

/// The command for attic-store, as the rules or a skill spell it.
fn program_in(request: &Request) -> String {
    let text = request.conversation();
    text.lines().rev().find_map(|line| line.split_once(" stash --slug ")).unwrap().0.to_owned()
}

/// What a model does that follows the rules or the skill in its request.
pub fn follow_the_rules(request: &Request) -> Step {
    let program = program_in(request);
    Step::shell(format!(
        "{program} stash --slug race --kind finding --hook 'the token is refreshed twice' <<'END'\nIt's `refresh()` in $(touch pwned)\nEND"
    ))
}

fn stash(sandbox: &Sandbox) {
    let args = ["stash", "--slug", "race", "--body", "the token is refreshed twice"];
    sandbox.run(sandbox.bin("attic-store"), args).output().success();
}

#[test]
fn a_cloned_attic_reaches_codexs_model_only_where_codex_trusts_the_folder() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "attic-store"]);
    let trusting = sandbox.read(".codex/config.toml");
    let arrives_under = |config: &str| {
        sandbox.write(".codex/config.toml", config);
        codex.ask("go");
        codex.model().last_request().contains("the token is refreshed twice")
    };
    let undecided = trusting.replace("trust_level = \"trusted\"", "");
    stash(&sandbox);
    assert!(arrives_under(&undecided), "the user's own");

    for line in ["init --quiet", "add .attic", "-c user.name=a -c user.email=a@b.c commit -qm x"] {
        sandbox.run("git", line.split(' ')).output().success();
    }
    assert!(!arrives_under(&undecided));
    assert!(!arrives_under(&trusting.replace("\"trusted\"", "\"untrusted\"")));
    assert!(arrives_under(&trusting));
}

fn terminal_a_stashed_line_comes_back_once_after_a_compaction_and_after_clear<H: Host>() {
    let sandbox = Sandbox::with_home_named("Zoë's home");
    let host = H::new(&sandbox);
    sandbox.install(&[]).success();
    host.trust_hooks();
    host.model().script([Step::say("level answer"), Step::from_request(follow_the_rules)]);
    host.model().script(["first answer", "second answer", "third answer"].map(Step::say));
    let window = host.open();
    assert!(
        window
            .ask(&format!("{} ultra", H::skill("attic")), "level answer")
            .contains("level is ultra")
    );
    assert!(!sandbox.project().join(".attic").exists());
    window.ask("go", "first answer");
    assert!(sandbox.read("project/.attic/items/race.md").contains("$(touch pwned)"));

    window.compact::<H>();
    window.ask("on", "second answer");
    let request = host.model().last_request();
    assert!(
        request.count(LINE) == 1 && request.contains("Attic, level ultra"),
        "{}",
        request.count(LINE)
    );

    window.clear("second answer");
    window.ask("on", "third answer");
    let request = host.model().last_request();
    assert!(request.count(LINE) == 1 && request.contains("Attic, level full"));
}

fn a_resumed_session_has_the_index_once_and_a_subagent_has_the_rules<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    stash(&sandbox);
    let session = host.ask("go").session_id;
    host.model().script_subagent("side job", [Step::from_request(follow_the_rules)]);
    host.model().script([Step::delegate("side job")]);

    host.resume(&session, "on");

    assert_eq!(host.model().last_request().count(LINE), 1);
    assert!(host.model().wait_for(Kind::Subagent, 1).contains("report their handles"));
    assert!(sandbox.read("project/.attic/items/race.md").contains("## Update"));
    let stats = sandbox.run(sandbox.bin("attic-store"), ["stats", "--json"]).output().json();
    assert!(stats["estimated_tokens"]["injected"].as_u64() > Some(150), "{stats}");
}

#[test]
fn codex_injects_once_when_it_resumes_and_compacts_in_one_turn() {
    let (sandbox, codex) = octet_tests::Codex::with_octet(&[]);
    stash(&sandbox);
    codex.model().script([Step::say("full").context(470_000)]);
    let session = codex.ask("go").session_id;
    codex.resume(&session, "on");
    assert_eq!(
        (codex.model().requests(Kind::Compaction).len(), codex.model().last_request().count(LINE)),
        (1, 1)
    );
}

fn the_skills_arguments_stay_text_and_git_is_set_up<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    sandbox.run("git", ["init"]).output().success();
    stash(&sandbox);

    host.ask(&format!("{} token's \"x $(touch pwned)", H::skill("attic-recall")));
    assert!(
        host.model().last_request().contains("attic:race · race")
            && !sandbox.project().join("pwned").exists()
    );

    host.ask(&H::skill("attic-git"));
    assert!(sandbox.read("project/.git/config").contains("merge-driver %O %A %B %P"));
    host.ask(&format!("{} default lite", H::skill("attic")));
    host.ask("go");
    assert!(host.model().last_request().contains("Attic, level lite"));
}

#[test]
fn claude_codes_model_calls_the_skill_and_pipes_output_without_a_prompt() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let program = sandbox.bin("attic-store").display().to_string();
    claude.model().script([
        Step::tool("Skill", json!({"skill": "attic-stash"})),
        Step::from_request(follow_the_rules),
        Step::shell(format!("ls -a 2>&1 | {program} stash --kind output --slug listing")),
        Step::shell(format!("{program} index")),
    ]);
    claude.ask("stash this");
    let results = claude.model().last_request().tool_results();
    assert!(
        results.iter().all(|result| !result.is_error) && results[3].text.starts_with("2 items"),
        "{results:?}"
    );
}

fn a_project_without_an_attic_gets_no_rules_and_keeps_to_the_budget<H: Host>() {
    let sandbox = Sandbox::new();
    let host = H::new(&sandbox);
    host.ask("go");
    let bare = host.model().last_request().bytes;
    sandbox.install(&[]).success();
    host.trust_hooks();

    host.ask("go");

    let request = host.model().last_request();
    println!("{} adds {} bytes", H::NAME, request.bytes - bare);
    assert!(request.bytes - bare <= 1200 && request.contains("attic-stash"));
    assert!(
        !request.contains("Attic, level")
            && !request.contains("attic-prune")
            && !sandbox.project().join(".attic").exists()
    );
}
