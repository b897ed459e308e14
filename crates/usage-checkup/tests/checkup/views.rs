//! Tables, CSV, the page and the skill's hook.

use octet_tests::{
    assert_fails_open,
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs,
};

use super::*;

on_both_logs!(a_sessions_calls_are_found_by_a_prefix_or_as_the_current_one);

fn a_sessions_calls_are_found_by_a_prefix_or_as_the_current_one<L: Log>() {
    let sandbox = Sandbox::new();
    let old = L::new(&sandbox).minutes_ago(9).turn(20_000).turn(30_000).turn(40_000).id();
    let page = json(&sandbox, &format!("{} --last=2", &old[..8]));
    assert_eq!([&page["rows"][0]["key"], &page["rows"][1]["key"]], ["2", "3"]);
    assert_eq!([&page["total"]["calls"], &page["context_tokens"]], [3, 40_000]);
    assert_eq!(json(&sandbox, "--current")["session"], old);
    assert_eq!(json(&sandbox, "--summary")["rows"][0]["calls"], 3);
    assert!(checkup(&sandbox, "--detail").output().stdout.contains("WRITE 1H"));

    let new = L::new(&sandbox).turn(10_000).id();
    assert_eq!(json(&sandbox, "--sessions")["rows"][0]["key"], new);
    assert_eq!(json(&sandbox, "--sessions --sort=cost --show=1")["rows"][0]["key"], old);
    assert!(checkup(&sandbox, "nothing").output().stderr.contains("no session or command"));
}

#[cfg(unix)]
#[test]
fn days_are_local() {
    let sandbox = Sandbox::new();
    sandbox.write(LOG, lines(&[response("a", 1)]));
    let key = |zone, line: &str| {
        let report = checkup(&sandbox, &format!("report --json {line}")).env("TZ", zone).output();
        report.success().json()["rows"][0]["key"].clone()
    };
    assert_eq!(key("UTC0", ""), "2026-03-01");
    assert_eq!(key("IST-5:30", ""), "2026-03-02");
    assert_eq!(key("UTC0", "--by week"), "2026-02-23");
    assert_eq!(key("IST-5:30", "--by week"), "2026-03-02");
    assert_eq!(key("UTC0", "--since 2026-03-01 --until 2026-03-01 --by month"), "2026-03");
    assert_eq!(key("IST-5:30", "--until 2026-03-01"), Value::Null);
}

#[test]
fn a_bad_option_is_named() {
    for (line, says) in [
        ("report --since someday", "not a day"),
        ("report --since 2026-02-30", "not a day"),
        ("report --by year", "expected day"),
        ("report --since 2026-03-02 --until 2026-03-01", "after --until"),
        ("causes --html", "is for report"),
    ] {
        let output = checkup(&Sandbox::new(), line).output();
        assert!(output.code == 1 && output.stderr.contains(says), "{output}");
    }
}

#[test]
fn a_projects_name_stays_text_in_a_terminal_a_sheet_and_a_page() {
    let (sandbox, mut row) = (Sandbox::new(), response("a", 150_000));
    row["cwd"] = format!("=1,\"<b>\x1b[2J{}", "长".repeat(90)).into();
    sandbox.write(LOG, lines(&[row]));
    for width in [60, 100] {
        let table = checkup(&sandbox, "report --by project").env("COLUMNS", width.to_string());
        let table = table.output().success().stdout;
        let fits = |line: &str| line.chars().count() + line.matches('长').count() <= width;
        assert!(
            table.lines().all(fits) && table.contains("$3.75") && !table.contains('\x1b'),
            "{table}"
        );
    }
    let csv = checkup(&sandbox, "report --by project --csv").output().stdout;
    assert!(csv.lines().nth(1).unwrap().starts_with("\"'=1,\"\"<b>"), "{csv}");

    checkup(&sandbox, "report --by project --html").output().success();
    let page = sandbox.read("project/usage-checkup.html");
    assert!(page.contains("&lt;b&gt;") && page.contains("<polyline"));
    assert!(["<b>", "<script", "http:", "https:", "src="].iter().all(|it| !page.contains(it)));
}

#[test]
fn every_view_of_an_empty_history_says_so() {
    for line in ["report", "causes", "replay", "savings", "--sessions", "limits"] {
        let output = checkup(&Sandbox::new(), line).output().success();
        assert!(output.stdout.contains("No calls were found"), "{output}");
    }
    checkup(&Sandbox::new(), "report --html").output().success();
}

#[test]
fn the_hook_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| CodexLog::new(sandbox).event("UserPromptSubmit"));
}

#[test]
fn the_skill_cannot_start_a_paid_benchmark() {
    let sandbox = Sandbox::new();
    let mut event = ClaudeLog::new(&sandbox).turn(20_000).event("UserPromptExpansion");
    (event["command_name"], event["command_args"]) =
        ("oct-checkup".into(), "benchmark --auto --yes".into());
    let reply = checkup(&sandbox, "on-event").stdin(event.to_string()).output().json();
    assert!(reply["reason"].as_str().unwrap().contains("run it in a terminal"));
}

#[test]
fn the_skills_answer_has_no_control_character() {
    let sandbox = Sandbox::new();
    let mut event = CodexLog::new(&sandbox).event("UserPromptSubmit");
    event["prompt"] = "$oct-checkup --a\x1b]0;title\x07".into();
    let reply = checkup(&sandbox, "on-event --host codex").stdin(event.to_string()).output().json();
    assert_eq!(
        reply["reason"],
        "Octet answered this without the model.\nusage-checkup: invalid option '--a]0;title'"
    );
}

#[cfg(unix)]
#[test]
fn a_cloned_projects_link_is_not_written_through() {
    let sandbox = Sandbox::new();
    let own = sandbox.write("reminders.txt", "Buy milk.\n");
    for (name, line) in
        [("usage-checkup.html", "report --html"), ("AGENTS.md", "habits --save 1 --host codex")]
    {
        std::os::unix::fs::symlink(&own, sandbox.project().join(name)).unwrap();
        let output = checkup(&sandbox, line).output();
        assert!(output.code == 1 && output.stderr.contains("is a link"), "{}", output.stderr);
        assert_eq!(sandbox.read(&own), "Buy milk.\n");
    }
}

#[cfg(unix)]
#[test]
fn a_rule_is_saved_through_a_link_that_stays_in_the_project() {
    let sandbox = Sandbox::new();
    let shared = sandbox.write(sandbox.project().join("CLAUDE.md"), "- Use tabs.\n");
    std::os::unix::fs::symlink("CLAUDE.md", sandbox.project().join("AGENTS.md")).unwrap();
    checkup(&sandbox, "habits --save 1 --host codex").output().success();
    assert!(sandbox.read(shared).starts_with("- Use tabs.\n- Lead with"));
}
