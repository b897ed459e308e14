use octet_tests::{
    Usage, assert_fails_open,
    fixture::{ClaudeLog, Log, filler},
};
use serde_json::json;

use crate::{Agent, PROGRAM};

/// An agent that has read the whole file.
fn reader() -> Agent {
    let mut agent = Agent::new();
    assert!(agent.gets(..));
    agent
}

#[test]
fn a_second_read_gets_one_line_in_the_tools_own_shape() {
    let mut agent = reader();
    let event = agent.call(10..=200);
    let notice = "[read-dedup: lines 10-200 are left out, because your earlier Read of this file, \
        above, shows them exactly as they are now. Ask again and you get them in full.]";
    let mut expected = event["tool_response"].clone();
    (expected["file"]["content"], expected["file"]["numLines"]) = (notice.into(), 1.into());
    assert_eq!(agent.hook(&event), Some(expected));
}

#[test]
fn asking_again_returns_the_file_however_late() {
    let mut agent = reader();
    assert!(!agent.gets(..));
    agent.log.turn(21_000).turn(22_000).prompt("Again");
    assert!(agent.gets(..));
}

#[test]
fn asking_again_for_a_part_and_then_the_whole_returns_both() {
    let mut agent = reader();
    assert_eq!([agent.gets(..), agent.gets(1..100), agent.gets(..)], [false, true, true]);
    assert_eq!(agent.stats()["asked_again"], 1);
}

#[test]
fn a_range_that_reaches_past_the_earlier_one_goes_through() {
    let mut agent = Agent::new();
    assert_eq!(
        [agent.gets(1..200), agent.gets(100..201), agent.gets(100..200)],
        [true, true, false]
    );
}

#[test]
fn a_changed_byte_goes_through_and_so_does_its_undoing() {
    let mut agent = reader();
    let original = agent.text.clone();
    agent.text.replace_range(5..6, "#");
    assert!(agent.gets(1..100));
    assert!(!agent.gets(200..300), "these lines have not changed");
    agent.text = original;
    assert!(agent.gets(1..150), "the model last saw the other version");
}

#[test]
fn a_file_that_was_cut_short_goes_through() {
    let mut agent = reader();
    agent.text = agent.text.split('\n').take(200).collect::<Vec<_>>().join("\n");
    assert!(agent.gets(..));
}

#[test]
fn agents_have_contexts_of_their_own() {
    let mut parent = reader();
    let mut child = parent.subagent();
    assert_eq!([child.gets(..), child.gets(..), parent.subagent().gets(..)], [true, false, true]);
    assert!(!parent.gets(..));
}

#[test]
fn a_compaction_is_noticed_in_the_transcript_and_from_its_hook() {
    let mut agent = reader();
    agent.log.compact(19_000);
    assert!(agent.gets(..));

    let mut start = agent.log.event("SessionStart");
    start["source"] = "compact".into();
    assert_eq!(agent.hook(&start), None);
    assert!(agent.gets(..));
}

#[test]
fn a_rewind_takes_away_only_what_came_after_its_target() {
    let mut agent = Agent::new();
    let before = agent.log.turn(20_000).leaf.clone();
    agent.log.prompt("Read it");
    assert!(agent.gets(..));
    agent.log.leaf = before;
    agent.log.prompt("Start over");
    assert!(agent.gets(..));

    let after = agent.log.answer("Read", Usage::default()).leaf.clone();
    agent.log.turn(20_100).leaf = after;
    agent.log.prompt("Back again");
    assert!(!agent.gets(..));
}

#[test]
fn a_result_that_failed_or_was_altered_or_never_written_proves_nothing() {
    for result in [Some(("File is locked", true)), Some(("1\t[redacted]", false)), None] {
        let mut agent = Agent::new();
        let event = agent.call(..);
        agent.hook(&event);
        if let Some((text, is_error)) = result {
            agent.log.result(event["tool_use_id"].as_str().unwrap(), text, is_error);
        }
        assert!(agent.gets(..), "{result:?}");
    }
}

#[test]
fn any_sign_of_cleared_results_lets_the_file_through() {
    let signs: [fn(&mut ClaudeLog); 3] = [
        |log| _ = log.raw("{\"type\":\"system\",\"subtype\":\"microcompact_boundary\"}\n"),
        |log| {
            _ = log.raw("{\"type\":\"api-request\",\"params\":{\"edit\":\"clear_tool_uses_1\"}}\n")
        },
        |log| _ = log.turn(90_000),
    ];
    for sign in signs {
        let mut agent = reader();
        sign(&mut agent.log);
        assert!(agent.gets(..));
    }
}

#[test]
fn a_file_that_the_agent_has_edited_goes_through() {
    let mut agent = reader();
    let edit = agent.log.call("Edit", json!({"file_path": "/project/a.rs"}), Usage::default());
    agent.log.result(&edit, "String not found", true);
    assert!(agent.gets(..));
}

#[test]
fn small_results_go_through_and_the_limit_is_a_setting() {
    let mut agent = Agent::new();
    for (size, expected) in [(2047, true), (2048, false)] {
        agent.text = filler(size, size as usize);
        assert_eq!([agent.gets(..), agent.gets(..)], [true, expected]);
    }
    agent.sandbox.write(".octet/config.json", r#"{"read-dedup": {"min_bytes": 0}}"#);
    for (size, expected) in [(500, false), (50, true)] {
        agent.text = filler(size, size as usize);
        agent.gets(..);
        assert_eq!(agent.gets(..), expected, "a notice must be the shorter of the two");
    }
}

#[test]
fn other_kinds_of_result_and_other_hosts_are_left_alone() {
    let mut agent = reader();
    let event = agent.call(..);
    let codex = agent.sandbox.run(PROGRAM, ["on-event", "--host", "codex"]);
    assert_eq!(codex.stdin(event.to_string()).output().hook_message(), None);
    for (pointer, value) in [
        ("/tool_response", json!({"type": "image", "file": {"base64": "AAAA"}})),
        ("/tool_response/type", json!("file_unchanged")),
        ("/tool_name", json!("Bash")),
    ] {
        let mut event = event.clone();
        *event.pointer_mut(pointer).unwrap() = value;
        assert_eq!(agent.hook(&event), None);
    }
    let mut cut = event;
    cut["tool_response"]["file"]["truncatedByTokenCap"] = true.into();
    assert_eq!(agent.hook(&cut), None);
}

#[test]
fn reset_makes_a_session_forget() {
    let mut agent = reader();
    let output = agent.sandbox.run(PROGRAM, ["reset"]).output().success();
    assert_eq!(output.stdout, format!("Forgot what session {} has read.\n", agent.log.id()));
    assert!(agent.gets(..));
}

#[test]
fn a_read_that_was_asked_for_again_saves_less_than_nothing() {
    let mut agent = reader();
    agent.gets(..);
    let notice = agent.stats()["notice_bytes"].as_i64().unwrap();
    assert_eq!(agent.stats()["net_bytes"], 20_001 - notice);

    agent.gets(..);

    let expected = format!(
        "\
Measured, in all sessions:
  Withheld             1 read       20,001 bytes
  Asked for again      1 read      -20,001 bytes
  Notices added                       -{notice} bytes
  Kept out of context                 -{notice} bytes
Estimated:
  -{} tokens kept out, at 4 bytes a token
  20,050 tokens of context sent once more, in order to ask again
",
        notice / 4
    );
    assert_eq!(agent.sandbox.run(PROGRAM, ["stats"]).output().stdout, expected);
    let other = agent.sandbox.run(PROGRAM, ["stats", "--session", "other", "--json"]).output();
    assert_eq!(other.json()["withheld"], 0);
}

#[test]
fn it_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| ClaudeLog::new(sandbox).read("/a", "text", ..));
}
