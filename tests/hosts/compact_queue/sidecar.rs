//! The sidecar, in front of the real `codex app-server`.

use octet_tests::{AppServer, Codex, Host, Kind, Sandbox, Step};
use serde_json::{Value, json};

use super::{FOCUS, compactions, outcome, queue};

fn start(sandbox: &Sandbox, codex: &Codex) -> (AppServer, Value) {
    let mut app =
        AppServer::start(codex.command_for(sandbox.bin("compact-queue-sidecar").to_str().unwrap()));
    let thread = app.call("thread/start", json!({"cwd": sandbox.project()}))["thread"]["id"].take();
    (app, thread)
}

#[track_caller]
fn turn(app: &mut AppServer, thread: &Value) {
    let started = app
        .call("turn/start", json!({"threadId": thread, "input": [{"type": "text", "text": "go"}]}));
    let ended = std::iter::repeat_with(|| app.wait_for("turn/completed"))
        .find(|end| end["turn"]["id"] == started["turn"]["id"]);
    assert_eq!(ended.unwrap()["turn"]["status"], "completed");
}

#[test]
fn it_compacts_between_turns_and_the_app_sees_no_reply_of_ours() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    codex.model().script([queue::<Codex>(), Step::say("first answer")]);
    let (mut app, thread) = start(&sandbox, &codex);

    turn(&mut app, &thread);

    assert_eq!(outcome(&sandbox, 1)["state"], "compacted");
    assert!(codex.model().wait_for(Kind::Compaction, 1).contains(FOCUS));
    turn(&mut app, &thread);
    assert!(app.unclaimed().iter().all(|message| message["method"].is_string()));
    assert_eq!(compactions(&codex), 1);
}

#[test]
fn it_keeps_relaying_when_all_else_of_ours_is_broken() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    fs_err::remove_file(sandbox.bin("compact-queue")).unwrap();
    sandbox.write(".octet/config.json", "{");
    let (mut app, thread) = start(&sandbox, &codex);
    turn(&mut app, &thread);
    turn(&mut app, &thread);
}
