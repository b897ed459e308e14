//! The mod's question on a cold cache, each of its answers, and `/oct-shed`.

use std::path::PathBuf;

use octet_tests::{
    Claude, Host, Kind, Request, Sandbox, Step, Usage, Window, fixture::filler, manual,
};
use serde_json::{Value, json};

use crate::compact_queue::held;

const PROMPT: &str = "rename 'parse' to $(decode) everywhere";
const QUESTION: &str = "What now?";
const FILES: u64 = 8;
/// One black pixel.
pub const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU\0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01H\xaf\xa4q\0\0\0\0IEND\xaeB`\x82";

fn marker(number: u64) -> String {
    format!("contents of file {number}.")
}

fn file(sandbox: &Sandbox, number: u64) -> PathBuf {
    sandbox.project().join(format!("src/{number}.txt"))
}

fn read(path: impl Into<PathBuf>) -> Step {
    Step::tool("Read", json!({"file_path": path.into()})).context(140_000)
}

/// A session that has read eight files. A hook, a nested CLAUDE.md and the user have each spoken in between.
fn worked<'a>(sandbox: &Sandbox, claude: &'a Claude, args: &[&str]) -> Window<'a> {
    sandbox.write("project/src/CLAUDE.md", "A nested rule");
    let context = json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "A word from a hook"}});
    sandbox.write("context.json", context.to_string());
    claude.add_hook("PostToolUse", "grep -q src/1.txt && cat \"$HOME/context.json\"; true");
    let mut steps = Vec::from_iter((0..FILES).map(|number| {
        sandbox.write(
            file(sandbox, number),
            format!("{}\n{}", marker(number), filler(number, 15_000)),
        );
        read(file(sandbox, number)).thinking("An earlier thought")
    }));
    let (waiting, go_on) = held(steps.remove(2));
    steps.insert(2, waiting);
    let last = Usage { cache_read: 149_000, cache_write_1h: 1000, ..Usage::NONE };
    claude.model().script(steps.into_iter().chain([Step::say("first answer").usage(last)]));

    let window = claude.open_with(args, Window::WIDTH);
    window.send("port the importer");
    claude.model().wait_for(Kind::Main, 3);
    window.send("never push");
    claude.transcript_with("never push");
    drop(go_on);
    window.wait_for("first answer");
    window.wait_until_idle();
    claude.transcript_with("turn_duration");
    window
}

fn cold<'a>(sandbox: &Sandbox, claude: &'a Claude) -> Window<'a> {
    let window = worked(sandbox, claude, &[]);
    sandbox.age(&claude.transcripts()[0], 180);
    window
}

/// Sends the prompt, presses one key, and returns the one request that follows.
fn answer_with(key: &str, claude: &Claude, window: &Window) -> Request {
    let before = claude.model().requests(Kind::Main).len();
    claude.model().script([Step::say("second answer").context(60_000)]);
    window.send(PROMPT);
    println!("{}", window.wait_for(QUESTION));
    window.choose(key, "second answer");
    window.wait_until_idle();
    assert_eq!(claude.model().requests(Kind::Main).len(), before + 1);
    assert_eq!(claude.model().requests(Kind::Compaction).len(), 0);
    let request = claude.model().last_request();
    assert_eq!(request.count(PROMPT), 1);
    request
}

#[track_caller]
fn assert_shed(request: &Request) {
    let kept = Vec::from_iter((0..FILES).filter(|number| request.contains(&marker(*number))));
    assert_eq!(kept, [5, 6, 7]);
    for text in [
        "port the importer",
        "never push",
        "A word from a hook",
        "A nested rule",
        "Read a file again",
    ] {
        assert_eq!(request.count(text), 1, "{text}");
    }
    assert!(!request.contains("An earlier thought"));
}

fn checkup(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.run(sandbox.bin("usage-checkup"), [command, "--json"]).output().success().json()
}

#[test]
fn terminal_each_choice_has_a_price_and_ordinary_typing_takes_none() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let window = cold(&sandbox, &claude);
    window.send(PROMPT);
    let screen = window.wait_for(QUESTION);
    for choice in
        ["1. Send as it is: about $1.20", "2. Shed 2", "3. Start clean", "4. Cancel: no cost"]
    {
        assert!(screen.contains(choice), "{screen}");
    }
    manual::assert_screen("Send as it is", &screen);
    let requests = claude.model().kinds().len();
    window.keys(&["Enter"]);
    for line in ["3 tests still fail", "and so does test 2"] {
        window.keys(&[line]);
        window.wait_for(&format!("Number: {line}"));
        window.keys(&["Enter"]);
        window.wait_for(&format!("Not sent, since a question is open: {line}"));
    }
    window.press_until("Escape", "Not sent.");
    window.keys(&["C-u"]);
    window.send("continue");
    window.wait_for("the model would get only the word \"continue\"");
    window.press_until("Escape", "❯\u{a0}continue");
    window.keys(&["C-u"]);
    assert_eq!(claude.model().kinds().len(), requests);

    let request = answer_with("1", &claude, &window);

    assert!((0..FILES).all(|number| request.contains(&marker(number))));
    assert!(request.contains("An earlier thought"));
}

#[test]
fn terminal_a_shed_keeps_all_that_was_said_and_survives_a_resume() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let window = cold(&sandbox, &claude);
    let before = checkup(&sandbox, "report")["total"]["calls"].as_u64().unwrap();

    let request = answer_with("2", &claude, &window);

    assert_shed(&request);
    window.wait_for("Shed about");
    // The model can get a result back without a question, and read-dedup lets the file itself through.
    let stub = &request.tool_results()[0].text;
    let saved = stub.split("whole, Read ").nth(1).unwrap().trim_end_matches(']');
    claude.model().script([read(saved), read(file(&sandbox, 1)), Step::say("third answer")]);
    window.ask("look again", "third answer");
    let request = claude.model().last_request();
    assert!(request.contains(&marker(0)) && request.contains(&marker(1)));
    assert!(!request.contains(&marker(2)));

    claude.transcript_with("third answer");
    assert_eq!(checkup(&sandbox, "report")["total"]["calls"], before + 4);
    let savings = checkup(&sandbox, "savings");
    let shed = savings["rows"].as_array().unwrap().iter().find(|row| row["key"] == "shed").unwrap();
    assert!(shed["times"] == 1 && shed["net_usd"].as_f64() > Some(0.0), "{shed}");
    drop(window);
    claude.ask_with(&["--continue"], "go on").success();
    let resumed = claude.model().last_request();
    assert!(!resumed.contains(&marker(2)) && resumed.count("never push") == 1);
}

#[test]
fn terminal_a_clean_start_sends_the_handoff_and_the_prompt_with_its_attachments() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let window = cold(&sandbox, &claude);
    sandbox.write("project/mentioned.txt", "Text that was mentioned");
    window.paste(sandbox.write("project/dot.png", PICTURE).to_str().unwrap());
    window.wait_for("[Image #1]");
    window.type_text(" @mentioned.txt ");

    let request = answer_with("3", &claude, &window);

    assert_eq!([request.count("image/png"), request.count("Text that was mentioned")], [1, 1]);
    assert!(request.contains("## Goal\n> port the importer") && request.contains("- never push"));
    assert!((0..FILES).all(|number| !request.contains(&marker(number))));
    assert!(!request.contains(crate::carry::MARK), "the handoff has the user's words already");
    let notes = |folder| {
        fs_err::read_dir(sandbox.octet_home().join(folder))
            .unwrap()
            .flatten()
            .filter(|it| it.path().extension() == Some("md".as_ref()))
            .count()
    };
    assert_eq!(["notes", "notes/archive"].map(notes), [0, 1]);
    // A later handoff does not take the first for something that the user typed.
    claude.transcript_with("second answer");
    let save = sandbox
        .run(sandbox.bin("nap-note"), ["save", "--from-transcript", "--json"])
        .output()
        .success()
        .json();
    let note =
        sandbox.read(save.pointer("/note/path").or(save.get("path")).unwrap().as_str().unwrap());
    assert!(!note.contains("octet-handoff") && note.contains(PROMPT), "{note}");
}

#[test]
fn terminal_a_shed_that_fails_sends_the_prompt_and_pays_for_no_summary() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let window = cold(&sandbox, &claude);
    sandbox.write(claude.transcripts()[0].with_extension("").join("tool-results"), "not a folder");

    let request = answer_with("2", &claude, &window);

    assert!((0..FILES).all(|number| request.contains(&marker(number))));
    window.wait_for("could not shed");
    claude.model().script([Step::say("third answer")]);
    window.ask("go on", "third answer");
    assert_eq!(claude.model().requests(Kind::Compaction).len(), 0);
}

#[test]
fn terminal_without_auto_compaction_the_prompt_waits_in_the_box() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.add_settings(json!({"autoCompactEnabled": false}));
    let window = cold(&sandbox, &claude);
    claude.model().script([Step::say("second answer")]);
    window.send(PROMPT);
    window.wait_for(QUESTION);
    window.choose("2", "Shed about");
    window.wait_until_idle();

    window.press_until("Enter", "second answer");

    assert_shed(&claude.model().last_request());
    assert_eq!(claude.model().last_request().count(PROMPT), 1);
    assert_eq!(claude.model().requests(Kind::Compaction).len(), 0);
}

#[test]
fn terminal_on_a_warm_cache_the_command_names_the_price_first_and_an_edit_works_after_a_read() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.allow("Edit");
    let window = worked(&sandbox, &claude, &["--model", "claude-sonnet-4-5"]);
    let requests = claude.model().kinds().len();
    window.send("/oct-shed");
    println!("{}", window.wait_for("in place of $0.0"));
    window.choose("1", "Nothing was shed");
    window.send("/oct-shed");
    window.wait_for("2. Shed anyway");
    window.choose("2", "Shed about");
    window.wait_until_idle();
    assert_eq!(claude.model().kinds().len(), requests);

    let path = file(&sandbox, 7);
    let edit = Step::tool(
        "Edit",
        json!({"file_path": path, "old_string": marker(7), "new_string": "edited"}),
    );
    claude.model().script([read(&path), edit, Step::say("second answer")]);
    window.ask("edit it", "second answer");

    assert_shed(&claude.model().requests(Kind::Main)[FILES as usize + 1]);
    assert!(sandbox.read(&path).starts_with("edited"));
}
