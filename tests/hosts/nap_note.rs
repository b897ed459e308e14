//! nap-note and its skills, installed, with the hosts' default permissions.

use octet_tests::{Claude, Codex, Host, Kind, Request, Sandbox, Step, on_both_hosts, wait_until};
use serde_json::{Value, json};

on_both_hosts!(
    nap_and_wake_need_no_prompt,
    arguments_stay_text,
    dream_archives_after_the_users_answer,
    a_session_that_hit_a_limit_is_handed_off_on_the_spot,
    terminal_a_pending_note_is_mentioned_to_the_user_alone,
    no_skill_is_listed_to_the_model,
    terminal_a_handoff_has_what_was_typed_in_mid_turn,
);

fn note(task: &str) -> String {
    format!(
        "## Task\n{task}\n## Next Steps\n- [ ] try $(touch pwned) and `it's` <1-3>\n## Context\npassword=hunter2222\n"
    )
}

/// The command that the installed skill gives for a subcommand.
fn command<H: Host>(sandbox: &Sandbox, skill: &str, subcommand: &str) -> String {
    let text = sandbox.read(format!(".{}/skills/{skill}/SKILL.md", H::NAME));
    let body = text.split("\n---\n").nth(1).unwrap();
    let end = body.find(&format!(" {subcommand}")).filter(|end| body[..*end].contains("nap-note"));
    let end = end.or(body.rfind(&format!(" {subcommand} "))).unwrap();
    format!("{} {subcommand}", body[..end].rsplit(['`', '\n']).next().unwrap())
}

/// What a model does that follows the nap skill.
pub fn script_nap<H: Host>(sandbox: &Sandbox, host: &H, task: &str, answer: &str) {
    let text = note(task);
    if H::NAME == "claude" {
        let write = move |request: &Request| {
            let all = request.conversation();
            let draft = all.rsplit("The draft file is ").next().unwrap().lines().next().unwrap();
            Step::tool("Write", json!({"file_path": draft, "content": text}))
        };
        host.model().script([
            Step::from_request(write),
            Step::shell(command::<H>(sandbox, "oct-nap", "save --draft")),
        ]);
    } else {
        let save = command::<H>(sandbox, "oct-nap", "save <<'END_OF_NOTE'");
        host.model().script([Step::shell(format!("{save}\n{text}END_OF_NOTE"))]);
    }
    host.model().script([Step::say(answer)]);
}

fn notes(sandbox: &Sandbox) -> Vec<Value> {
    let listed = sandbox.run(sandbox.bin("nap-note"), ["list", "--all", "--json"]).output();
    serde_json::from_value(listed.success().json()).unwrap()
}

fn save(sandbox: &Sandbox, text: &str) -> String {
    let saved = sandbox.run(sandbox.bin("nap-note"), ["save", "--json"]).stdin(text).output();
    saved.success().json()["id"].as_str().unwrap().to_owned()
}

/// Headless, a call that would prompt is refused.
fn nap_and_wake_need_no_prompt<H: Host>() {
    let sandbox = Sandbox::with_home_named("Zoë's home (new)");
    let host = H::new(&sandbox);
    sandbox.install(&[]).success();
    host.trust_hooks();
    script_nap(&sandbox, &host, "Port the importer", "saved");

    let session = host.ask(&H::skill("oct-nap")).session_id;

    let results = host.model().last_request().tool_results();
    assert!(results.last().unwrap().text.contains("Saved "), "{results:?}");
    let stored = std::fs::read_dir(sandbox.octet_home().join("notes")).unwrap().flatten();
    let stored =
        stored.map(|file| file.path()).find(|path| path.extension().is_some_and(|it| it == "md"));
    let stored = sandbox.read(stored.expect("a hook has collected the note"));
    assert!(stored.contains(&format!("session: {session}")) && !stored.contains("hunter2222"));

    let before = host.model().requests(Kind::Main).len();
    host.ask(&H::skill("oct-wake"));
    assert_eq!(host.model().requests(Kind::Main).len(), before + 1, "one step");
    assert!(host.model().last_request().contains("- [ ] try $(touch pwned) and `it's` <1-3>"));
    assert!(!sandbox.project().join("pwned").exists());
}

#[test]
fn a_note_saved_in_claude_codes_bwrap_sandbox_arrives_and_leaves_no_draft() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.enable_sandbox();
    script_nap(&sandbox, &claude, "Port the importer", "saved");

    claude.ask("/oct-nap");

    let results = claude.model().last_request().tool_results();
    assert!(results[1].text.contains("not durable yet"), "{results:?}");
    assert_eq!(fs_err::read_dir(sandbox.octet_home().join("drafts")).unwrap().count(), 0);
    let stored = sandbox.read(notes(&sandbox)[0]["path"].as_str().unwrap());
    assert!(stored.contains("Port the importer") && !stored.contains("hunter2222"));
}

#[test]
fn dream_names_the_memory_folder_that_claude_code_reads() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let script = "git init -q . && git init -q ../library && for at in . ../library; do
          git -C $at -c user.name=Test -c user.email=test@example.invalid commit -q --allow-empty -m one
        done
        git -c protocol.file.allow=always submodule -q add ../library module && git worktree add -q ../linked";
    sandbox.run("sh", ["-c", script]).output().success();
    let long = format!("{}é🙂", "warehouse-services/".repeat(11));
    let agrees = |folder: &str| {
        let folder = sandbox.home().join(folder);
        fs_err::create_dir_all(&folder).unwrap();
        claude.run(&["-p", "/oct-dream"]).current_dir(&folder).output().success();
        let request = claude.model().last_request();
        let said = request.conversation();
        let named = said.split("Long-term memory: ").nth(1).unwrap().lines().next().unwrap();
        assert!(
            request.contains(&format!("`{named}/`")),
            "in {folder:?} the host does not read {named}"
        );
    };

    ["project/deep", "project/module", "linked", &long].into_iter().for_each(agrees);
    claude.add_settings(json!({"autoMemoryDirectory": "~/the-users"}));
    agrees("project");
    sandbox.write("project/.claude/settings.local.json", r#"{"autoMemoryDirectory": "~/local"}"#);
    ["project", "linked"].into_iter().for_each(agrees);
}

fn terminal_a_handoff_has_what_was_typed_in_mid_turn<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let (held, release) = crate::compact_queue::held(Step::shell("echo"));
    host.model().script([held]);
    // Codex starts a new request for each message that it takes in.
    host.model().script([(); 3].map(|()| Step::say("first answer")));
    let window = host.open();
    window.send("port the importer");
    host.model().wait_for(Kind::Main, 1);
    for order in ["don't push", "and keep the old names"] {
        window.send(order);
    }
    drop(release);
    window.wait_for("first answer");
    host.transcript_with("first answer");
    host.transcript_with("the old names");

    sandbox.run(sandbox.bin("nap-note"), ["save", "--from-transcript"]).output().success();

    let text = sandbox.read(notes(&sandbox)[0]["path"].as_str().unwrap());
    assert!(text.contains("instructions\n- don't push\n- and keep the old names\n"), "{text}");
}

#[test]
fn a_moved_home_and_portable_skills_need_no_prompt_either() {
    for portable in [false, true] {
        let sandbox = Sandbox::new();
        let mut claude = Claude::new(&sandbox);
        let home = if portable { sandbox.octet_home() } else { sandbox.home().join("moved home") };
        let install = sandbox.run(octet_tests::release_bin("octet"), ["install"]);
        install.args(portable.then_some("--portable")).env("OCTET_HOME", &home).output().success();
        claude.put_on_path(&home.join("bin"));
        script_nap(&sandbox, &claude, "Port the importer", "saved");

        claude.ask("/oct-nap");

        let results = claude.model().last_request().tool_results();
        assert!(results[1].text.contains(&*home.join("notes").to_string_lossy()), "{results:?}");
    }
}

#[test]
fn claude_code_still_asks_before_any_other_file_is_saved() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let private = sandbox.write("private.txt", "not for the model");
    let program = sandbox.bin("nap-note");
    claude.model().script([Step::shell(format!(
        "{} save {}",
        program.display(),
        private.display()
    ))]);
    claude.ask("/oct-nap");
    assert!(claude.model().last_request().tool_results()[0].is_error && notes(&sandbox).is_empty());
}

fn arguments_stay_text<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let id = save(&sandbox, "## Task\nQuote the importer's arguments");
    let words = r#"importer's "x $(touch pwned) `touch pwned`; touch pwned"#;

    host.ask(&format!("{} {words}", H::skill("oct-wake")));

    assert!(host.model().last_request().contains(&format!("{id} (note")));
    assert!(!sandbox.project().join("pwned").exists());
}

fn dream_archives_after_the_users_answer<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let id = save(&sandbox, "## Task\nOld work\n- [x] all of it");
    let session = host.ask(&H::skill("oct-dream")).session_id;
    assert!(host.model().last_request().contains("every to-do is closed"));
    let archive = command::<H>(&sandbox, "oct-dream", "archive ID");
    host.model().script([Step::shell(archive.replace(" ID", &format!(" {id}")))]);

    host.resume(&session, "all");

    assert!(sandbox.octet_home().join(format!("notes/archive/{id}.md")).exists());
}

fn a_session_that_hit_a_limit_is_handed_off_on_the_spot<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let kind = if H::NAME == "claude" { "rate_limit_error" } else { "usage_limit_reached" };
    host.model().script([Step::shell("cat missing.txt"), Step::error(429, kind)]);
    host.ask_with(&[], "port the importer to the new API");

    host.ask(&H::skill("oct-wake"));

    let request = host.model().last_request();
    for part in
        ["> port the importer to the new API", "ended on a usage limit", "`cat missing.txt`"]
    {
        assert!(
            request.contains(part),
            "{part} is not in {}",
            sandbox.read(notes(&sandbox)[0]["path"].as_str().unwrap())
        );
    }
}

fn terminal_a_pending_note_is_mentioned_to_the_user_alone<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let id = save(&sandbox, "## Task\nPort the importer");
    host.model().script([Step::say("first answer")]);
    let window = host.open();

    window.ask("hello", "first answer");

    window.wait_for(&format!("\"Port the importer\". Load it with {} {id}", H::skill("oct-wake")));
    assert!(!host.model().last_request().contains("Port the importer"));
}

fn no_skill_is_listed_to_the_model<H: Host>() {
    let (_sandbox, host) = H::with_octet(&["--only", "nap-note"]);
    host.ask("hello");
    assert!(!host.model().last_request().contains("oct-"));
}

#[test]
fn a_claude_code_note_wakes_in_codex() {
    let sandbox = Sandbox::new();
    let (claude, codex) = (Claude::new(&sandbox), Codex::new(&sandbox));
    sandbox.install(&[]).success();
    codex.trust_hooks();
    script_nap(&sandbox, &claude, "Port the importer", "saved");
    claude.ask("/oct-nap");

    codex.ask("$oct-wake");

    let request = codex.model().last_request();
    assert!(request.contains("a nap from Claude Code") && request.contains("Port the importer"));
}

#[test]
fn codex_can_wake_from_its_sandbox_while_the_hooks_await_trust() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    sandbox.install(&[]).success();
    script_nap(&sandbox, &codex, "Port the importer", "saved");
    codex.ask("$oct-nap");
    assert!(!sandbox.octet_home().join("notes").exists());
    codex.model().script([Step::shell(
        command::<Codex>(&sandbox, "oct-wake", "wake ID").replace(" ID", ""),
    )]);

    codex.ask("$oct-wake");

    assert!(codex.model().last_request().tool_results()[0].text.contains("Port the importer"));
    assert_eq!(notes(&sandbox)[0]["state"], "woken");
}

#[test]
fn terminal_two_claude_code_windows_get_their_own_notes() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let windows = [("A", claude.open()), ("B", claude.open())];
    for (name, window) in &windows {
        script_nap(&sandbox, &claude, &format!("The work of {name}"), &format!("saved {name}"));
        window.ask("/oct-nap ", &format!("saved {name}"));
    }
    for (name, window) in &windows {
        claude.model().script([Step::say(format!("awake {name}"))]);
        window.clear("saved ");
        window.ask("/oct-wake ", &format!("awake {name}"));
        let request = claude.model().last_request();
        assert!(
            request.contains(&format!("The work of {name}")) && request.count("The work of") == 1
        );
    }
}

#[test]
fn claude_code_consults_a_clean_subagent_on_the_model_that_is_set() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.configure("nap-note.consult_fallback", "sonnet");
    let session = claude.ask("I lean towards the zebra design").session_id;
    let brief = json!({"description": "Consult", "prompt": "Question: which design?", "subagent_type": "general-purpose", "model": "fable"});
    claude.model().script([Step::tool("Agent", brief)]);

    claude.resume(&session, "/oct-consult");

    assert!(
        claude.model().last_request().contains("Consult model: fable. Fallback model: sonnet.")
    );
    let consulted = claude.model().requests(Kind::Subagent).remove(0);
    assert!(
        consulted.body["model"].as_str().unwrap().contains("fable") && !consulted.contains("zebra")
    );
}

#[test]
fn codex_consults_a_subagent_without_the_history() {
    let (_sandbox, codex) = Codex::with_octet(&[]);
    let session = codex.ask("I lean towards the zebra design").session_id;
    let brief =
        json!({"task_name": "awaited", "message": "Question: which design?", "fork_turns": "none"});
    codex.model().script([Step::tool("collaboration.spawn_agent", brief)]);

    codex.resume(&session, "$oct-consult");

    assert!(codex.model().last_request().contains(r#"fork_turns: "none""#));
    assert!(!codex.model().requests(Kind::Subagent)[0].contains("zebra"));
}

#[test]
fn terminal_wake_all_opens_a_window_for_each_unfinished_project() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    save(&sandbox, "## Task\nPort the importer\n- [ ] the rest");
    let done = sandbox.write("other #(touch pwned)/note.md", "- [x] finished");
    sandbox
        .run(sandbox.bin("nap-note"), ["save", "note.md"])
        .current_dir(done.parent().unwrap())
        .output()
        .success();
    let mut shell = claude.command_for("sh");
    shell
        .args(["-c", "\"$0\" wake-all; tmux list-windows -F 'window #W'; read _"])
        .arg(sandbox.bin("nap-note"));

    let window = octet_tests::Window::open(&sandbox, &shell, 160);

    assert_eq!(window.wait_for("window project").matches("Opened").count(), 1);
    wait_until("the new window's request", || !claude.model().requests(Kind::Main).is_empty());
    assert!(claude.model().last_request().contains("Port the importer"));
}

#[test]
fn terminal_a_handoff_leaves_out_what_claude_code_has_rewound() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.model().script(["answer one", "answer two", "answer three"].map(Step::say));
    let window = claude.open();
    window.ask("port the importer", "answer one");
    window.ask("use the wrong approach", "answer two");
    window.rewind_prompt("use the wrong approach");
    window.ask("use the right approach", "answer three");
    claude.transcript_with("answer three");

    sandbox.run(sandbox.bin("nap-note"), ["save", "--from-transcript"]).output().success();

    let text = sandbox.read(notes(&sandbox)[0]["path"].as_str().unwrap());
    assert!(
        text.contains("right approach") && !text.contains("wrong") && !text.contains("two"),
        "{text}"
    );
}

#[test]
fn a_handoff_of_a_codex_fork_has_its_parents_history_and_files() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let patch = r#"await tools.apply_patch("*** Begin Patch\n*** Add File: new.py\n+pass\n*** End Patch\n")"#;
    codex.model().script([Step::code(patch)]);
    let parent = codex.ask("port the importer").session_id;
    let fork = codex.ask_with(&["fork", &parent], "use the other approach").success().session_id;

    sandbox
        .run(sandbox.bin("nap-note"), ["save", "--from-transcript", "--session", &fork])
        .output()
        .success();

    let text = sandbox.read(notes(&sandbox)[0]["path"].as_str().unwrap());
    for part in [
        "## Goal\n> port the importer\n",
        "- use the other approach\n",
        "## Files changed\n- new.py\n",
    ] {
        assert!(text.contains(part), "{text}");
    }
}
