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
