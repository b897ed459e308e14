//! read-dedup, installed. Every assertion is on what the model received.

use octet_tests::{Claude, Codex, Host, Kind, Request, Sandbox, Step, fixture::filler};
use serde_json::{Value, json};

const NOTICE: &str = "[read-dedup: lines";

fn setup() -> (Sandbox, Claude) {
    let (sandbox, claude) = Claude::with_octet(&["--only", "read-dedup"]);
    sandbox.write("project/a.txt", text());
    (sandbox, claude)
}

fn text() -> String {
    format!("first line\n{}\nlast line\n", filler(1, 20_000))
}

fn read_with(sandbox: &Sandbox, mut input: Value) -> Step {
    input["file_path"] = json!(sandbox.project().join("a.txt"));
    // On a busy machine the hook would give up waiting for the log.
    Step::tool("Read", input).once_logged(sandbox)
}

fn read(sandbox: &Sandbox) -> Step {
    read_with(sandbox, json!({}))
}

/// The results in a request: `F` for lines of the file, `n` for a notice, `.` for anything else.
fn results(request: &Request) -> String {
    let letter = |text: &str| match text.len() {
        ..400 if text.contains(NOTICE) => 'n',
        2000.. => 'F',
        _ => '.',
    };
    request.tool_results().iter().map(|result| letter(&result.text)).collect()
}

/// One headless turn, and the results in its last request.
fn play(claude: &Claude, steps: impl IntoIterator<Item = Step>) -> String {
    claude.model().script(steps);
    claude.ask("go");
    results(&claude.model().last_request())
}

#[test]
fn a_repeat_gets_a_notice_and_asking_again_the_file() {
    let (sandbox, claude) = setup();
    assert_eq!(play(&claude, [(); 3].map(|()| read(&sandbox))), "FnF");

    let all = claude.model().last_request().tool_results();
    assert!(!all[1].is_error && all[1].text.lines().count() == 1, "{:?}", all[1]);
    assert!(all[2].text.contains("last line"));
    let stats = sandbox.run(sandbox.bin("read-dedup"), ["stats", "--json"]).output().json();
    assert_eq!([&stats["withheld"], &stats["asked_again"]], [1, 1]);
}

#[test]
fn a_range_inside_an_earlier_read_gets_a_notice() {
    let (sandbox, claude) = setup();
    let range = |offset, limit| read_with(&sandbox, json!({"offset": offset, "limit": limit}));
    assert_eq!(
        play(&claude, [range(50, 200), range(1, 100), range(120, 100), range(60, 5)]),
        "FFn."
    );
}

#[test]
fn a_file_saved_on_windows_is_recognised() {
    let (sandbox, claude) = setup();
    sandbox.write("project/a.txt", format!("\u{feff}Zoë →\t\n\n{}", text()).replace('\n', "\r\n"));
    assert_eq!(play(&claude, [read(&sandbox), read(&sandbox)]), "Fn");
}

#[test]
fn parallel_twins_leave_one_whole_copy() {
    let (sandbox, claude) = setup();
    let got = [(); 3].map(|()| play(&claude, [read(&sandbox).and(read(&sandbox))]));
    // A twin whose proof comes too late goes through.
    assert!(got.iter().all(|got| got.contains('F')) && got.concat().contains('n'), "{got:?}");
}

#[test]
fn a_same_size_edit_with_the_time_restored_goes_through() {
    let (sandbox, claude) = setup();
    let path = sandbox.project().join("a.txt");
    let edit = move || {
        let time = path.metadata().unwrap().modified().unwrap();
        std::fs::write(&path, text().replace("last line", "last lime")).unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    };
    assert_eq!(play(&claude, [read(&sandbox), read(&sandbox).before(edit)]), "FF");
    assert!(claude.model().last_request().contains("last lime"));
}

#[test]
fn a_read_after_a_failed_one_goes_through() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let late = sandbox.clone();
    let create = move || drop(late.write("project/a.txt", text()));
    assert_eq!(play(&claude, [read(&sandbox), read(&sandbox).before(create)]), ".F");
}

#[test]
fn an_edit_works_after_a_notice() {
    let (sandbox, claude) = setup();
    claude.allow("Edit");
    let path = sandbox.project().join("a.txt");
    let edit = json!({"file_path": path, "old_string": "last line", "new_string": "the end"});
    claude.model().script([
        read(&sandbox),
        read(&sandbox),
        Step::tool("Edit", edit),
        read(&sandbox),
    ]);

    // This model may edit only what it has read.
    claude.ask_with(&["--model", "claude-sonnet-4-5"], "go").success();

    assert_eq!(results(&claude.model().last_request()), "Fn.F");
    assert!(sandbox.read(path).ends_with("the end\n"));
}

#[test]
fn a_subagent_gets_the_file_and_has_its_own_memory() {
    let (sandbox, claude) = setup();
    claude.model().script_subagent("Look", [read(&sandbox), read(&sandbox), Step::say("seen")]);

    let parent = play(&claude, [read(&sandbox), Step::delegate("Look"), read(&sandbox)]);

    assert_eq!(parent, "F.n");
    assert_eq!(results(claude.model().requests(Kind::Subagent).last().unwrap()), "Fn");
}

#[test]
fn a_resumed_session_still_has_the_file_until_it_compacts() {
    let (sandbox, claude) = setup();
    let model = claude.model();
    model.script([read(&sandbox), Step::say("one"), read(&sandbox), Step::say("two")]);
    let session = claude.ask("go").session_id;
    claude.resume(&session, "again");
    assert_eq!(results(&model.last_request()), "Fn");

    model.script([read(&sandbox), Step::say("three")]);
    claude.resume(&session, "in full");
    claude.resume(&session, "/compact");
    model.script([read(&sandbox)]);
    claude.resume(&session, "once more");
    assert!(results(&model.last_request()).ends_with('F'));
}

#[test]
fn a_compaction_inside_a_turn_lets_the_file_through() {
    let (sandbox, claude) = setup();
    let filling = [Step::shell("echo a"), Step::shell("echo b").context(380_000)];
    let got = play(&claude, [read(&sandbox)].into_iter().chain(filling).chain([read(&sandbox)]));
    assert_eq!(claude.model().requests(Kind::Compaction).len(), 1);
    assert!(got.ends_with('F'), "{got}");
}

#[test]
fn terminal_a_rewind_lets_the_file_through() {
    let (sandbox, claude) = setup();
    let model = claude.model();
    model.script([Step::say("answer one"), read(&sandbox), Step::say("answer two")]);
    model.script([
        read(&sandbox),
        Step::say("answer three"),
        read(&sandbox),
        Step::say("answer four"),
    ]);
    let window = claude.open();
    window.ask("hello", "answer one");
    window.ask("read it", "answer two");

    window.rewind_prompt("read it");

    window.ask("read it now", "answer three");
    assert_eq!(results(&model.last_request()), "F");
    let screen = window.ask("and again", "answer four");
    assert_eq!(results(&model.last_request()), "Fn");
    assert!(!screen.contains("hook") && !screen.contains("read-dedup"), "{screen}");
}

#[test]
fn codex_reads_are_left_alone() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    sandbox.write("project/a.txt", text());
    codex.model().script([Step::shell("cat a.txt"), Step::shell("cat a.txt")]);
    codex.ask("go");
    assert_eq!(results(&codex.model().last_request()), "FF");
}
