//! Skills and allow rules.

use serde_json::json;

use crate::{Bench, SETTINGS};

const NAP: &str = ".claude/skills/oct-nap/SKILL.md";

#[test]
fn skills_and_rules_come_once_and_leave_without_a_trace() {
    for theirs in [
        "{}",
        r#"{"permissions": {"allow": ["Bash(ls)"], "deny": []}}"#,
        r#"{"permissions":{"allow":[ ]}}"#,
    ] {
        let bench = Bench::new().with("nap-note");
        bench.sandbox.write(SETTINGS, theirs);
        bench.sandbox.write(".codex/skills/mine/SKILL.md", "mine");
        let before = bench.tree();

        let said = bench.ok("install --verbose").stdout;
        assert!(
            said.contains("added the allow rule Bash(") && said.contains("$oct-handoff, $oct-nap")
        );
        assert!(
            said.contains(
                "added nap-note on SessionStart, UserPromptSubmit, PostModelRequest, Stop\n"
            ),
            "{said}"
        );
        let installed = bench.tree();
        assert!(bench.ok("install").stdout.contains("up to date") && bench.tree() == installed);

        bench.ok("uninstall");
        assert_eq!(bench.tree(), before);
    }
}

#[test]
fn each_host_gets_its_own_text_with_no_placeholder_left() {
    let bench = Bench::new().with("nap-note");
    bench.ok("install --host claude,codex");
    let [claude, codex] = [NAP, ".codex/skills/oct-nap/SKILL.md"].map(|it| bench.sandbox.read(it));
    assert!(claude.contains("save --draft") && !codex.contains("--draft"));
    for text in [claude, codex] {
        assert!(
            !["{nap-note}", "[claude]", "[codex]", "$ARGUMENTS"].iter().any(|it| text.contains(it))
        );
    }
}

#[test]
fn no_permissions_adds_no_rule_and_takes_ours_out() {
    let bench = Bench::new().with("nap-note");
    bench.ok("install");
    bench.ok("install --no-permissions");
    assert_eq!(bench.json(SETTINGS).get("permissions"), None);
}

#[test]
fn a_rule_that_the_user_had_first_stays_theirs() {
    let bench = Bench::new().with("nap-note");
    let theirs = json!({"permissions": {"allow": ["Bash(nap-note dream)"]}});
    bench.sandbox.write(SETTINGS, theirs.to_string());
    bench.ok("install --portable");
    bench.ok("uninstall");
    assert_eq!(bench.json(SETTINGS), theirs);
}

#[test]
fn an_edited_or_foreign_skill_is_left_and_named_and_new_line_ends_are_no_edit() {
    let bench = Bench::new().with("nap-note");
    let foreign = bench.sandbox.write(".claude/skills/oct-wake/SKILL.md", "oct-toolkit's");
    assert!(bench.ok("install").stdout.contains("it is not Octet's"));
    let edited = bench.sandbox.read(NAP).replace("Write a note", "Write a poem");
    bench.sandbox.write(NAP, &edited);
    let dream = ".claude/skills/oct-dream/SKILL.md";
    let dream = bench.sandbox.write(dream, bench.sandbox.read(dream).replace('\n', "\r\n"));

    assert!(bench.ok("install").stdout.contains("you have edited it"));
    bench.ok("uninstall");

    assert_eq!([bench.sandbox.read(NAP), bench.sandbox.read(foreign)], [&edited, "oct-toolkit's"]);
    assert!(!dream.exists());
}
