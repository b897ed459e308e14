//! `octet tune` in the real hosts: its settings act, and they save what it predicts.

use octet_tests::{
    Claude, Codex, Host, Kind, Sandbox, Step,
    fixture::{ClaudeLog, Log},
    on_both_hosts,
    proof::{self, Billed, Recording},
};
use serde_json::{Value, json};

on_both_hosts!(the_predicted_saving_is_within_five_points_of_the_billed_one);

fn the_predicted_saving_is_within_five_points_of_the_billed_one<H: Billed>() {
    let proof = proof::run::<H>(&Recording::made_up(1), &["balanced"]).remove(0);
    assert!(proof.tuned.compactions > proof.untuned.compactions, "{proof:#?}");
    assert!(proof.billed_percent() > 5.0, "{proof:#?}");
    assert!(proof.gap() <= 5.0, "{proof:#?}");
    assert_eq!(proof.tuned.carry_overs, proof.tuned.compactions, "{proof:#?}");
    assert_eq!(proof.untuned.suggestions > 0, H::NAME == "claude", "{proof:#?}");
    assert_eq!(proof.tuned.suggestions, 0, "{proof:#?}");

    // Afterwards, `savings` has the real bill, the real compactions, and nearly the old bill.
    let figure = |name: &str| proof.review[name].as_f64().unwrap();
    assert!((figure("paid_usd") - proof.tuned.usd).abs() < 1e-6, "{proof:#?}");
    assert_eq!(proof.review["extra_compactions"], proof.tuned.compactions, "{proof:#?}");
    assert!((figure("old_settings_usd") / proof.untuned.usd - 1.0).abs() < 0.15, "{proof:#?}");
}

fn skill(sandbox: &Sandbox, folder: &str, name: &str) {
    let description = format!("The skill {name}. {}", "It does much. ".repeat(60));
    sandbox.write(
        format!("{folder}/skills/{name}/SKILL.md"),
        format!("---\nname: {name}\ndescription: {description}\n---\nDo {name}.\n"),
    );
}

/// Has six sessions over twelve days, of which one uses the skill `wanted`, and then tunes.
fn tune_with_unused_parts<H: Host>(sandbox: &Sandbox, host: &H, instructions: &str) {
    let folder = format!(".{}", H::NAME);
    skill(sandbox, &folder, "wanted");
    skill(sandbox, &folder, "idle-skill");
    sandbox.write(format!("project/{instructions}"), "A rule of the project. ".repeat(100));
    for days in (1..=6).rev().map(|number| number * 2) {
        host.model().script((0..17).map(|_| Step::shell("echo")));
        let prompt = if days == 4 { format!("{} now", H::skill("wanted")) } else { "go".into() };
        sandbox.age(&host.transcript(&host.ask(&prompt).session_id), days * 24 * 60);
    }
    let untuned = host.model().last_request();
    assert!(untuned.contains("idle-skill") && untuned.contains("mcp__spare"));

    let overhead =
        sandbox.run(sandbox.bin("usage-checkup"), ["overhead", "--json"]).output().success().json();
    let part = |kind: &str, name: &str| -> &Value {
        let mut parts = overhead["parts"].as_array().unwrap().iter();
        let is_it =
            |part: &&Value| part["kind"] == kind && part["name"].as_str().unwrap().ends_with(name);
        parts.find(is_it).unwrap_or_else(|| panic!("no {kind} {name} in {overhead:#}"))
    };
    let used = [("skill", "wanted"), ("skill", "idle-skill"), ("mcp_server", "spare")]
        .map(|(kind, name)| &part(kind, name)["used"]);
    assert_eq!(used, [true, false, false]);
    assert!((500..650).contains(&part("instructions", instructions)["tokens"].as_u64().unwrap()));
    assert!(
        ["system_prompt", "tools"]
            .iter()
            .all(|kind| part(kind, "")["tokens"].as_u64() > Some(1000))
    );

    println!("{}", sandbox.run(sandbox.bin("octet"), ["tune", "--yes"]).output().success().stdout);
    host.ask("go");
    let tuned = host.model().last_request();
    for kept in ["idle-skill", "mcp__spare", "wanted", "A rule of the project"] {
        assert!(tuned.contains(kept), "{kept}");
    }
    host.ask(&format!("{} now", H::skill("idle-skill")));
    assert!(host.model().last_request().contains("Do idle-skill."));
}

#[test]
fn claude_code_lists_an_unused_skill_by_name_and_everyone_can_still_call_it() {
    let (sandbox, mut claude) = Claude::with_octet(&[]);
    claude.set_env("MCP_CONNECTION_NONBLOCKING", "false");
    let server =
        json!({"command": sandbox.bin("compact-queue"), "args": ["mcp"], "alwaysLoad": true});
    claude
        .run(&["mcp", "add-json", "--scope", "user", "spare", &server.to_string()])
        .output()
        .success();
    tune_with_unused_parts(&sandbox, &claude, "CLAUDE.md");

    let agent = "---\nname: helper\ndescription: Helps\nskills: [idle-skill]\n---\nHelp.\n";
    sandbox.write(".claude/agents/helper.md", agent);
    let task = json!({"subagent_type": "helper", "description": "Help", "prompt": "help out", "run_in_background": false});
    claude.model().script_subagent("help out", [Step::say("helped")]);
    claude
        .model()
        .script([Step::tool("Agent", task), Step::tool("Skill", json!({"skill": "idle-skill"}))]);
    claude.ask("go");
    let last = claude.model().last_request();
    assert!(last.contains("The skill wanted.") && !last.contains("The skill idle-skill."));
    assert!(last.contains("Do idle-skill."));
    assert!(claude.model().wait_for(Kind::Subagent, 1).contains("Do idle-skill."));

    sandbox.run(sandbox.bin("octet"), ["tune", "--undo"]).output().success();
    claude.ask("go");
    assert!(claude.model().last_request().contains("The skill idle-skill."));
}

#[test]
fn codex_keeps_its_unused_skills_and_servers() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let program = json!(sandbox.bin("compact-queue"));
    codex.add_config(&format!("[mcp_servers.spare]\ncommand = {program}\nargs = [\"mcp\"]\nrequired = true\nomit_tools_from = [\"deferred\"]\n"));
    tune_with_unused_parts(&sandbox, &codex, "AGENTS.md");
}

#[test]
fn terminal_the_skill_shows_the_advice_and_applies_it_once_chosen() {
    let sandbox = Sandbox::new();
    let claude = Claude::new(&sandbox);
    for days in 1..=2 {
        ClaudeLog::new(&sandbox).minutes_ago(days * 24 * 60).long_session();
    }
    let installed = sandbox.install(&[]).success().stdout;
    assert!(
        installed
            .trim_end()
            .ends_with("% on Claude Code. To see and apply them: ~/.octet/bin/octet tune"),
        "{installed}"
    );
    let window = claude.open_with(&[], 100);

    window.send("/oct-tune Max");
    println!("{}", window.wait_for("2. Apply them"));
    assert!(window.screen().contains("> max") && window.screen().contains("autoCompactWindow = "));
    window.choose("2", "/oct-tune undo");

    assert!(sandbox.read(".claude/settings.json").contains("autoCompactWindow"));
    assert!(sandbox.read(".octet/tune.json").contains(r#""preset": "max""#));
    assert_eq!(claude.model().requests(Kind::Main).len(), 0);
}

#[test]
fn the_paid_check_tries_a_compaction_a_shed_and_a_keep_warm_request() {
    let (sandbox, mut claude) = Claude::with_octet(&[]);
    claude.set_env("OCT_BENCH_MODEL", "claude-opus-5-6");
    for number in 0..8 {
        sandbox
            .write(format!("project/{number}.txt"), octet_tests::fixture::filler(number, 15_000));
        claude.model().script([Step::shell(format!("cat {number}.txt")).context(60_000)]);
    }
    claude.model().script([Step::say("done").context(60_000)]);
    let session = claude.ask("go").session_id;
    let answers = [("whole", 60_000), ("compacted", 25_000), ("shed", 40_000)];
    claude.model().script(answers.map(|(text, size)| Step::say(text).context(size)));
    claude.model().script_keep_warm([Step::say(".").context(60_000)]);

    let run = claude.run_beside(&sandbox.bin("usage-checkup"));
    let result =
        run.args(["benchmark", &session, "--levers", "--yes", "--json"]).output().success().json();

    let measured =
        Vec::from_iter(result["checks"].as_array().unwrap().iter().map(|check| &check["measured"]));
    assert_eq!(measured, [50, 25_000, 23_990, 40_000, 58_990], "{result:#}");
    assert_eq!(result["keep_warm_hit"], true);
    assert!(claude.model().last_request().contains("[Shed: "));
    assert_eq!(claude.model().requests(Kind::Compaction).len(), 1);
}
