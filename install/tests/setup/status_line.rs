//! The status line, and `pulse`.

use crate::{Bench, SETTINGS};

const THEIRS: &str = "{\n  \"statusLine\": { \"type\": \"command\",  \"command\": \"echo 'it' | cat\", \"padding\": 1 }\n}\n";

fn command(bench: &Bench) -> Vec<String> {
    let settings = bench.json(SETTINGS);
    octet_common::Shell::SYSTEM
        .words(settings["statusLine"]["command"].as_str().unwrap_or_default())
}

#[test]
fn it_is_set_where_there_is_none_and_stays_off_once_disabled() {
    let bench = Bench::new().with("pulse-line");
    bench.ok("install --scope project");
    assert!(bench.json("project/.claude/settings.json")["statusLine"].is_null());
    bench.ok("install");
    assert!(command(&bench)[0].contains("pulse-line"));

    bench.ok("pulse disable");
    bench.ok("install");
    assert!(command(&bench).is_empty());
    assert!(
        bench.ok("pulse enable").stdout.contains("cost line is on") && command(&bench).len() == 1
    );
}

#[test]
fn the_users_own_is_changed_only_on_request_and_comes_back_to_the_byte() {
    for (changes, undo) in
        [(["append", "replace"], "pulse disable"), (["replace", "append"], "uninstall")]
    {
        let bench = Bench::new().with("pulse-line");
        bench.sandbox.write(SETTINGS, THEIRS);
        assert!(bench.ok("install").stdout.contains("octet pulse append"));
        assert!(
            bench.ok("pulse enable").stdout.contains("left alone") && command(&bench)[0] == "echo"
        );

        for change in changes {
            bench.ok(&format!("pulse {change}"));
            bench.ok("install");
            let expected =
                if change == "append" { &["--after", "echo 'it' | cat"][..] } else { &[] };
            assert_eq!(command(&bench)[1..], *expected);
        }

        bench.ok(undo);
        assert!(bench.sandbox.read(SETTINGS).starts_with(THEIRS.trim_end_matches("\n}\n")));
    }
}

#[test]
fn options_that_the_user_added_survive_an_upgrade() {
    let bench = Bench::new().with("pulse-line");
    bench.sandbox.write(
        SETTINGS,
        r#"{"statusLine": {"type": "command", "command": "/old/pulse-line --detail"}}"#,
    );
    bench.ok("install --portable");
    assert_eq!(command(&bench), ["pulse-line", "--detail"]);
}

#[test]
fn appending_leaves_the_cost_line_as_it_was() {
    let bench = Bench::new().with("pulse-line");
    bench.sandbox.write(SETTINGS, r#"{"statusLine": {"type": "command", "command": "echo mine"}}"#);
    bench.ok("install");
    assert!(bench.ok("pulse append").stdout.contains("The cost line is off"));
}

const CODEX_CONFIG: &str = ".codex/config.toml";
const CODEX_CONFIGS: [&str; 7] = [
    "model = \"gpt\" # mine\n",
    "\u{feff}[features]\r\napps = false\r\n\r\n[tui]\r\nstatus_line = [\"git-branch\"]",
    "[features]\ntui_extensions_statusline  =  false # not yet\n",
    "features.tui_extensions_statusline = true\n[tui]\nstatus_line_provider = { server = 'kit', tool = 'footer' }\n",
    "[features]\ntui_extensions_statusline = true\n[tui.status_line_provider]\nserver = \"kit\"\ntool = \"footer\"\n",
    "[tui.model_availability_nux]\ngpt = 1\n\n[mcp_servers.kit]\ncommand = \"kit\"\n",
    "tui.theme = \"dark\"\n",
];

#[test]
fn codexs_line_is_replaced_only_on_request_and_comes_back_to_the_byte() {
    // Codex writes to that file too.
    for added in ["", "notice = 1\n"] {
        for (config, undo) in
            CODEX_CONFIGS.iter().zip(["pulse restore", "uninstall"].iter().cycle())
        {
            let added = if config.starts_with('\u{feff}') { "" } else { added };
            let bench = Bench::new().with("pulse-line");
            bench.sandbox.write(CODEX_CONFIG, config);
            bench.ok("install --host codex");
            assert!(bench.ok("pulse enable --host codex").stdout.contains("pulse replace"));
            assert_eq!(bench.sandbox.read(CODEX_CONFIG), *config);

            bench.ok("pulse replace --host codex");
            bench.ok("install --host codex");
            assert!(bench.ok("pulse replace --host codex").stdout.contains("pulse restore"));
            let changed = bench.sandbox.read(CODEX_CONFIG);
            bench.sandbox.write(CODEX_CONFIG, format!("{added}{changed}"));

            bench.ok(&format!("{undo} --host codex"));
            assert_eq!(bench.sandbox.read(CODEX_CONFIG), format!("{added}{config}"));
        }
    }
}

#[test]
fn an_uninstall_leaves_no_config_for_codex_where_there_was_none() {
    let bench = Bench::new().with("pulse-line").with("compact-queue");
    let before = bench.tree();
    bench.ok("install --host codex");
    bench.ok("pulse replace --host codex");
    bench.ok("uninstall");
    assert_eq!(bench.tree(), before);
}

#[test]
fn the_items_that_codex_keeps_to_itself_are_named() {
    let bench = Bench::new().with("pulse-line");
    bench.sandbox.write(CODEX_CONFIG, "[tui]\nstatus_line = [\"model\", \"task-progress\"]\n");
    bench.ok("install --host codex");
    assert!(bench.ok("pulse append --host codex").stdout.contains("lacks them: task-progress."));
}
