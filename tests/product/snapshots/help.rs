//! Help, completions, and the messages for common mistakes.

use std::collections::HashSet;

use octet_tests::BINARIES;

use super::scene::Scene;

fn programs() -> impl Iterator<Item = &'static str> {
    ["octet"].into_iter().chain(BINARIES.iter().copied())
}

#[test]
fn every_help() {
    let (mut scene, mut seen) = (Scene::new(), HashSet::new());
    for program in programs() {
        scene.heading(program);
        scene.run(&format!("{program} --version"));
        let description = scene.prepare(&format!("{program} --describe")).output().success().json();
        let commands = description["commands"].as_array().unwrap().iter();
        let names = commands.map(|command| command["name"].as_str().unwrap());
        for name in [""].into_iter().chain(names.filter(|name| !name.is_empty())) {
            let line = format!("{program} {name} --help").replace("  ", " ");
            let mut output = scene.prepare(&line).output().success();
            if !seen.insert(output.stdout.clone()) {
                output.stdout = "[as above]".into();
            }
            scene.record_output(&format!("$ {line}"), &output);
        }
    }
    scene.assert_matches("help");
}

#[test]
fn completions() {
    let mut scene = Scene::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        scene.run(&format!("octet completions {shell}")).success();
    }
    scene.assert_matches("completions");
}

#[test]
fn common_mistakes() {
    let mut scene = Scene::new();
    scene.heading("Unknown words");
    for program in programs() {
        scene.run(&format!("{program} frob"));
        scene.run(&format!("{program} --frob"));
    }
    scene.heading("Bad values");
    scene.run_all(&[
        "octet instal",
        "octet install --host emacs",
        "octet install --host claude --only frob",
        "octet install --scope",
        "octet completions",
        "octet config get frob",
        "octet config set cache-age-gate.min_tokens lots",
        "saturation-check check --threshold most",
        "saturation-check once --window big",
        "saturation-check once --transcript missing.jsonl",
        "saturation-check once --session 12345678",
        "usage-checkup report --since whenever",
        "usage-checkup report --by colour",
        "usage-checkup report --csv --json",
        "pulse-line show --segments frob",
        "nap-note show short",
        "nap-note show 12345678",
        "nap-note save",
        "nap-note save missing.md",
        "nap-note save --draft",
        "attic-store stash",
        "attic-store level loud",
        "attic-store pin missing",
    ]);
    scene.heading("Nothing is installed, and there is no history");
    scene.run_all(&[
        "octet",
        "octet doctor",
        "octet tune",
        "octet tune --undo",
        "octet uninstall",
        "saturation-check once",
        "saturation-check all",
        "read-dedup stats",
        "cache-age-gate status",
        "nap-note list",
        "nap-note wake",
        "pulse-line show",
        "compact-queue status",
        "attic-store index",
        "attic-store recall login",
        "usage-checkup",
        "usage-checkup report",
        "usage-checkup limits",
        "usage-checkup savings",
    ]);
    scene.heading("Broken files");
    scene.sandbox.write(".claude/settings.json", "{\"model\": ");
    scene.sandbox.write(".codex/config.toml", "model = ");
    scene.run_all(&["octet install --host claude", "octet install --host codex"]);
    scene.sandbox.write(".octet/config.json", "{\"off\": ");
    scene.run_all(&["octet config get off", "octet off"]);
    scene.assert_matches("errors");
}
