//! The allow rules that an install adds, and all that they admit.

use octet_tests::{
    BINARIES, Sandbox,
    fixture::{ClaudeLog, Log},
    release_bin,
};
use serde_json::{Value, json};

const SETTINGS: &str = ".claude/settings.json";

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(SETTINGS)).unwrap()
}

fn standing_rules(sandbox: &Sandbox) -> Vec<String> {
    serde_json::from_value(settings(sandbox)["permissions"]["allow"].take()).unwrap()
}

fn skills_grants(sandbox: &Sandbox) -> Vec<String> {
    let skills = fs_err::read_dir(sandbox.claude_home().join("skills")).unwrap().flatten();
    let texts = skills.flat_map(|skill| fs_err::read_to_string(skill.path().join("SKILL.md")));
    let grants = |text: String| -> Option<Vec<String>> {
        serde_json::from_str(text.lines().find_map(|line| line.strip_prefix("allowed-tools: "))?)
            .ok()
    };
    texts.filter_map(grants).flatten().collect()
}

/// A new flag is undecided until its declaration says `.harmless()` or `.needs_approval()`.
#[test]
fn every_flag_that_a_rule_admits_has_been_decided() {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude"]).success();
    let rules = [standing_rules(&sandbox), skills_grants(&sandbox)].concat();
    let open_ended =
        rules.iter().filter_map(|rule| rule.strip_prefix("Bash(")?.strip_suffix(" *)"));

    let mut checked = 0;
    for (program, name) in open_ended.map(|line| line.rsplit_once(' ').unwrap()) {
        let declared = sandbox.run(program, ["--describe"]).output().success().json();
        let commands = declared["commands"].as_array().unwrap();
        let command = commands.iter().find(|command| command["name"] == name).unwrap();
        assert_eq!(command["is_preapproved"], true, "{name} does not check for approval");

        let groups = command["flags"].as_array().unwrap().iter();
        for flag in groups.flat_map(|group| group.as_array().unwrap()) {
            assert_ne!(flag["access"], "undecided", "{name} --{}", flag["name"]);
            checked += 1;
        }
        let operands = &command["operands"];
        assert!(operands["usage"] == "" || operands["access"] == "harmless", "{name}'s operands");
    }
    assert!(checked > 40, "only {checked} flags were found");
    assert_eq!(standing_rules(&sandbox).len(), 11);
}

#[test]
fn rules_of_an_earlier_release_are_replaced_and_removed_even_without_the_record() {
    for upgrades_first in [true, false] {
        let sandbox = Sandbox::with_home_named("Zoë's home");
        sandbox.write(SETTINGS, json!({"permissions": {"allow": ["Bash(make test)"]}}).to_string());
        sandbox.install(&["--host", "claude"]).success();
        let (current, mut earlier) = (standing_rules(&sandbox), settings(&sandbox));
        let retired = current[1].replace("wake *", "save --draft");
        earlier["permissions"]["allow"].as_array_mut().unwrap().push(retired.into());
        sandbox.write(SETTINGS, earlier.to_string());
        fs_err::remove_file(sandbox.octet_home().join("install.json")).unwrap();

        if upgrades_first {
            sandbox.install(&["--host", "claude"]).success();
            assert_eq!(standing_rules(&sandbox), current);
        }
        sandbox.run(release_bin("octet"), ["uninstall"]).output().success();

        assert_eq!(standing_rules(&sandbox), ["Bash(make test)"]);
    }
}

#[test]
fn a_projects_settings_put_no_control_character_on_the_terminal() {
    let sandbox = Sandbox::new();
    let hook = json!({"type": "command", "command": "cache-age-gate", "args": ["on-event", "\x1b]0;x\x07"]});
    let theirs = json!({"hooks": {"Stop": [{"hooks": [hook]}]}, "model": "opus\u{9b}2J"});
    sandbox.write("project/.claude/settings.json", format!("{theirs:#}"));
    for line in ["install --dry-run --scope project", "doctor", "uninstall --scope project"] {
        let output = sandbox.run(release_bin("octet"), line.split(' ')).output();
        let said = output.stdout + &output.stderr;
        assert!(!said.is_empty() && !said.contains(['\x1b', '\x07', '\u{9b}']), "{line}: {said}");
    }
}

#[test]
fn a_hook_that_is_started_without_its_arguments_does_nothing() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(150_000);
    for binary in BINARIES.iter() {
        for event in ["SessionStart", "UserPromptSubmit", "Stop"] {
            let run = sandbox.run(release_bin(binary), []).stdin(log.event(event).to_string());
            assert_eq!(run.output().success().stdout, "", "{binary} on {event}");
        }
    }
}
