//! The server that draws the line for Codex.

use octet_tests::{
    Sandbox,
    fixture::{CodexLog, Log},
};
use serde_json::{Value, json};

use crate::PROGRAM;

/// The text of the line for each state, from one process.
fn lines(sandbox: &Sandbox, states: &[Value]) -> Vec<String> {
    let request = |state| {
        let params = json!({"_meta": {"com.openai/codex-statusline-state": state}});
        format!("{}\n", json!({"id": 1, "method": "resources/read", "params": params}))
    };
    let input = String::from_iter(states.iter().map(request));
    let output = sandbox.run(PROGRAM, ["mcp"]).stdin(input).output().success().stdout;
    let line = |reply: &str| {
        let reply: Value = serde_json::from_str(reply).unwrap();
        let tree = reply["result"]["contents"][0]["text"].as_str().unwrap();
        let tree: Value = serde_json::from_str(tree).unwrap();
        let rows = tree["children"].as_array().unwrap().iter();
        let cells = rows.flat_map(|row| row["children"].as_array().unwrap());
        Vec::from_iter(cells.map(|cell| cell["children"][0].as_str().unwrap())).join(" ")
    };
    output.lines().map(line).collect()
}

#[test]
fn codexs_items_follow_unless_octet_says_the_same() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    log.turn(150_000);
    sandbox.write("project/.git/HEAD", "ref: refs/heads/fix/paging\n");
    let items =
        ["model-with-reasoning", "context-used", "git-branch", "of-tomorrow", "thread-name"];
    let state = |id: &str| {
        let thread = json!({
            "id": id,
            "name": "Paging\u{1b}[31m",
            "model": {"display_name": "Sol", "reasoning_level": "high"},
            "workspace": {"cwd": sandbox.project()},
            "usage": {"context": {"used_percentage": 30}},
        });
        json!({"config": {"statusline_items": items}, "thread": thread})
    };

    let lines = lines(&sandbox, &[state(&log.id()), state("has-no-log"), json!(7), Value::Null]);

    assert!(
        lines[0].starts_with("Sol high · 150k ") && lines[0].contains(" · cache "),
        "{lines:?}"
    );
    assert!(
        lines[0].ends_with(" · fix/paging · Paging") && !lines[0].contains("used"),
        "{lines:?}"
    );
    assert_eq!(lines[1..], ["Sol high · context 30% used · fix/paging · Paging", "", ""]);
}
