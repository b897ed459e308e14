//! saturation-check, installed.

use octet_tests::{Claude, Host, Kind, Sandbox, Step, Window, on_both_hosts, wait_until};
use serde_json::{Value, json};

on_both_hosts!(
    terminal_warns_once_per_crossing_and_again_after_a_compaction,
    the_reading_is_what_the_host_was_told,
    auto_compaction_comes_where_we_say,
    a_command_in_the_session_finds_that_session,
    terminal_all_follows_a_session_live,
);

const WARNING: &str = "auto-compaction comes";

fn reading(sandbox: &Sandbox, session: &str) -> Value {
    let run = sandbox.run(sandbox.bin("saturation-check"), ["json", "--session", session]);
    run.output().success().json()
}

fn terminal_warns_once_per_crossing_and_again_after_a_compaction<H: Host>() {
    let (sandbox, host) = H::with_octet(&["--only", "saturation-check"]);
    let script = "echo $SATURATION_THRESHOLD >> crossed";
    sandbox.configure("saturation-check.on_exceed", script);
    let window = host.open();
    // Claude Code may not have written the last response when Stop fires, so each turn has two.
    let turn = |tokens: u64| {
        let answer = format!("answer at {tokens}");
        host.model().script([
            Step::shell("echo").context(tokens),
            Step::say(&answer).context(tokens).once_logged(&sandbox),
        ]);
        window.ask("go", &answer).matches(WARNING).count()
    };

    assert_eq!(turn(100_000), 0);
    turn(240_000);
    window.wait_for("Context is 240k tokens");
    assert_eq!(turn(250_000), 1);
    window.compact::<H>();
    turn(230_000);
    window.wait_for("Context is 230k tokens");

    let crossed = || std::fs::read_to_string(sandbox.project().join("crossed")).unwrap_or_default();
    wait_until("two runs of the command", || crossed() == "0.5\n0.5\n");
    assert!(host.model().requests(Kind::Main).iter().all(|request| !request.contains(WARNING)));
}

fn the_reading_is_what_the_host_was_told<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let model = host.model();
    model.script([Step::delegate("Help").context(140_000), Step::say("done").context(150_000)]);
    model.script_subagent("Help", [Step::say("helped").context(330_000)]);

    let fields = reading(&sandbox, &host.ask("go").session_id);

    let window = if H::NAME == "claude" { 1_000_000 } else { 475_000 };
    let gist =
        json!([fields["tokens"], fields["window"], fields["window_source"], fields["status"]]);
    assert_eq!(gist, json!([150_050, window, "host", "ok"]));
    assert_eq!(sandbox.journal(), [] as [Value; 0], "the subagent's context raises no alarm");
}

fn auto_compaction_comes_where_we_say<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let session = host.ask("go").session_id;
    let point = reading(&sandbox, &session)["auto_compact_at"].as_u64().unwrap();
    let compactions_after = |tokens| {
        host.model().script([Step::say("one").context(tokens), Step::say("two")]);
        host.resume(&session, "grow");
        host.resume(&session, "go on");
        host.model().requests(Kind::Compaction).len()
    };
    assert_eq!([compactions_after(point - 3000), compactions_after(point + 1000)], [0, 1]);
}

fn a_command_in_the_session_finds_that_session<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let command = format!("{} json", sandbox.bin("saturation-check").display());
    host.allow_command(&command);
    let session = host.ask("first").session_id;
    host.ask("a newer session");
    host.model().script([Step::shell(command)]);

    host.resume(&session, "how full?");

    let result = host.model().last_request().tool_results().remove(0).text;
    assert!(result.contains(&session) && !result.contains("newest session"), "{result}");
}

fn terminal_all_follows_a_session_live<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let mut all = sandbox.command(sandbox.bin("saturation-check"));
    let table = Window::open(&sandbox, all.args(["all", "--watch"]), 120);
    table.wait_for("No session has had a response");
    host.model().script([Step::say("one").context(41_000), Step::say("two").context(52_000)]);

    let session = host.ask("go").session_id;
    table.wait_for("41k");
    host.resume(&session, "more");

    let screen = table.wait_for("52k");
    assert!(screen.lines().count() == 3 && screen.contains(H::NAME), "{screen}");
}

#[test]
fn claude_code_after_a_compaction_is_not_its_old_size() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.model().script([Step::say("big").context(300_000)]);
    let session = claude.ask("go").session_id;

    claude.resume(&session, "/compact");

    let fields = reading(&sandbox, &session);
    assert!(fields["compacted"] == true && fields["tokens"].as_u64() < Some(100_000), "{fields}");
}
