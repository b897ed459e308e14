//! A careful user's home: a long history, a project with a threshold of its own, and an MCP server that guards the shell.

use std::path::{Path, PathBuf};

use octet_tests::{
    Host, Run, Sandbox, Step,
    fixture::{ClaudeLog, CodexLog, Log},
};
use serde_json::{Value, json};

use crate::settings_in_force::assert_compacts_at;

const REFUSAL: &str = "the guard says no";

/// A server whose one tool refuses any command that has the word `forbidden`.
const GUARD: &str = r#"
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\("[^"]*"\|[0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"guard","version":"1"}}' ;;
    *'"tools/list"'*) body='"result":{"tools":[{"name":"check","inputSchema":{"type":"object"}}]}' ;;
    *forbidden*) body='"result":{"content":[{"type":"text","text":"{\"decision\":\"block\",\"reason\":\"the guard says no\"}"}]}' ;;
    *'"tools/call"'*) body='"result":{"content":[{"type":"text","text":"{}"}]}' ;;
    *) body='"error":{"code":-32601,"message":"unknown"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done
"#;

pub struct TunedHome {
    /// A folder with no settings of its own.
    elsewhere: PathBuf,
    /// The user's files, as they were before Octet.
    originals: Vec<(PathBuf, String)>,
}

impl TunedHome {
    /// If `OCTET_TEST_PREVIOUS` names a folder with an earlier release, that one installs and tunes first.
    pub fn set_up<H: Host>(sandbox: &Sandbox, host: &H) -> TunedHome {
        let elsewhere = sandbox.write("elsewhere/README", "").with_file_name("");
        let elsewhere = PathBuf::from_iter(elsewhere.components());
        let guard = json!({"command": "sh", "args": [sandbox.write("guard.sh", GUARD)]});
        let files = match H::NAME {
            "claude" => set_up_claude(sandbox, host, &elsewhere, &guard),
            _ => set_up_codex(sandbox, &elsewhere, &guard),
        };
        let originals = files.into_iter().map(|path| (path.clone(), sandbox.read(path))).collect();
        if let Some(folder) = std::env::var_os("OCTET_TEST_PREVIOUS") {
            for args in [&["install"][..], &["tune", "--yes"]] {
                let earlier = sandbox.run(Path::new(&folder).join("octet"), []).args(args);
                println!("{}", earlier.output().success().stdout);
            }
        }
        println!("{}", sandbox.install(&[]).success().stdout);
        TunedHome { elsewhere, originals }
    }

    /// Tunes, and returns the threshold that was promised.
    pub fn tune(&self, sandbox: &Sandbox) -> u64 {
        let said = sandbox.run(sandbox.bin("octet"), ["tune", "--yes"]).output().success().stdout;
        println!("{said}");
        assert!(said.contains("compacts at 367k."), "{said}");
        let promised = said.split("Compact at ").nth(1).unwrap().split('k').next().unwrap();
        promised.parse::<u64>().unwrap() * 1000
    }

    pub fn assert_the_host_does_as_promised<H: Host>(&self, host: &H, promised: u64) {
        let headless: &[&str] = match H::NAME {
            "claude" => &["-p", "go"],
            _ => &["exec", "--skip-git-repo-check", "go"],
        };
        let elsewhere: Run = host.run(headless).current_dir(&self.elsewhere);
        assert_compacts_at(host.model(), promised, || drop(elsewhere.output().success()));
        assert_compacts_at(host.model(), 367_000, || drop(host.ask("go")));

        host.model().script([Step::shell("echo forbidden")]);
        host.ask("go");
        assert!(host.model().last_request().contains(REFUSAL));
    }

    pub fn assert_an_uninstall_gives_all_back(&self, sandbox: &Sandbox) {
        sandbox.run(sandbox.bin("octet"), ["uninstall"]).output().success();
        for (path, original) in &self.originals {
            // Codex has written down its trust in the hooks, and what it has shown the user.
            let now = sandbox.read(path);
            let mut tables = now.split_inclusive("\n\n").map(str::trim_end).collect::<Vec<_>>();
            tables.retain(|table| !table.starts_with("[hooks.state") && !table.starts_with("[tui"));
            assert_eq!(tables.join("\n\n"), original.trim_end(), "{path:?}");
        }
    }
}

fn guarding_hook() -> String {
    let input = json!({"command": "${tool_input.command}"});
    let hook = json!({"type": "mcp_tool", "server": "guard", "tool": "check", "input": input});
    format!("{:#}\n", json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}))
}

fn set_up_claude(
    sandbox: &Sandbox,
    host: &impl Host,
    elsewhere: &Path,
    guard: &Value,
) -> Vec<PathBuf> {
    let tools = Vec::from_iter((0..200).map(|number| format!("mcp__guard__tool_{number}")));
    let listing = json!({"type": "deferred_tools_delta", "addedNames": tools, "addedLines": tools});
    for day in [2, 4, 6, 8, 10] {
        let mut log = ClaudeLog::new(sandbox);
        log.raw(format!("{}\n", json!({"attachment": listing, "type": "attachment"})));
        log.minutes_ago(day * 24 * 60).long_session().move_to(elsewhere);
    }
    host.run(&["mcp", "add-json", "--scope", "user", "guard", &guard.to_string()])
        .output()
        .success();
    vec![
        sandbox.write(".claude/settings.json", guarding_hook()),
        sandbox.write("project/.claude/settings.json", r#"{"autoCompactWindow": 400000}"#),
    ]
}

fn set_up_codex(sandbox: &Sandbox, elsewhere: &Path, guard: &Value) -> Vec<PathBuf> {
    for day in [2, 4] {
        CodexLog::new(sandbox).minutes_ago(day * 24 * 60).long_session().move_to(elsewhere);
    }
    let (config, args) = (sandbox.read(".codex/config.toml"), &guard["args"]);
    let server = format!("[mcp_servers.guard]\ncommand = \"sh\"\nargs = {args}\nrequired = true\n");
    vec![
        sandbox.write(".codex/config.toml", format!("{config}\n{server}")),
        sandbox.write(".codex/hooks.json", guarding_hook()),
        sandbox.write("project/.codex/config.toml", "model_auto_compact_token_limit = 367000\n"),
    ]
}
