//! All eight binaries through one day, and each of them alone.

use std::path::Path;

use octet_tests::{Claude, Host, Kind, Sandbox, Step, fixture::filler, on_both_hosts, wait_until};
use serde_json::{Value, json};

use crate::{
    attic_store::follow_the_rules, compact_queue, nap_note::script_nap, tuned_home::TunedHome,
};

on_both_hosts!(terminal_a_day_in_two_windows, terminal_each_binary_works_alone);

const WARNING: &str = "auto-compaction comes";
const HINT: &str = "Compacting now would pay";
const STOP: &str = "Send anyway";
const ADVICE: [&str; 4] = [WARNING, HINT, STOP, "probably expired"];
const FINDING: &str = "- race · finding · the token is refreshed twice";

fn work(sandbox: &Sandbox, answer: &str, tokens: u64) -> [Step; 2] {
    [Step::shell("echo"), Step::say(answer)].map(|step| step.context(tokens).once_logged(sandbox))
}

fn read<H: Host>(sandbox: &Sandbox) -> Step {
    let file = sandbox.write("project/a.txt", format!("{}\nthe last line\n", filler(1, 8000)));
    let step = match H::NAME {
        "claude" => Step::tool("Read", json!({"file_path": file})),
        _ => Step::shell("cat a.txt"),
    };
    step.context(25_000).once_logged(sandbox)
}

/// The advice on the screen since `prompt`. There may be one piece at most.
#[track_caller]
fn advice(screen: &str, prompt: &str) -> Option<&'static str> {
    let since =
        screen.split_once(prompt).unwrap_or_else(|| panic!("no {prompt:?} in:\n{screen}")).1;
    let given =
        Vec::from_iter(ADVICE.into_iter().flat_map(|text| since.matches(text).map(move |_| text)));
    assert!(given.len() <= 1, "{screen}");
    given.first().copied()
}

fn ask_octet(sandbox: &Sandbox, line: &str, log: Option<&Path>) -> Value {
    let (binary, args) = line.split_once(' ').unwrap();
    let run = sandbox.run(sandbox.bin(binary), args.split(' ')).arg("--json");
    run.args(log.into_iter().flat_map(|log| [Path::new("--transcript"), log])).output().json()
}

#[track_caller]
fn assert_all_measure(sandbox: &Sandbox, log: &Path, tokens: u64) {
    let sizes = [
        ("saturation-check json", "/tokens"),
        ("cache-age-gate status", "/tokens"),
        ("pulse-line show", "/tokens"),
        ("compact-queue status", "/context_tokens"),
        ("usage-checkup --current", "/context_tokens"),
    ];
    for (line, field) in sizes {
        let said = ask_octet(sandbox, line, Some(log));
        assert_eq!(said.pointer(field), Some(&json!(tokens)), "{line}: {said}");
    }
}

/// Lets three hours pass, once the turn that gave this answer is on disk.
pub fn go_idle<H: Host>(sandbox: &Sandbox, host: &H, answer: &str) {
    let log = host.transcript_with(answer);
    let end = if H::NAME == "claude" { "turn_duration" } else { "task_complete" };
    wait_until("the end of the turn on disk", || {
        sandbox.read(&log).split_once(answer).unwrap().1.contains(end)
    });
    sandbox.age(&log, 180);
}

fn terminal_a_day_in_two_windows<H: Host>() {
    let sandbox = Sandbox::new();
    let host = H::new(&sandbox);
    let home = TunedHome::set_up(&sandbox, &host);
    let promised = home.tune(&sandbox);
    // A user who has set a threshold is not warned that it comes.
    play_the_day(&sandbox, &host, &[HINT]);
    home.assert_the_host_does_as_promised(&host, promised);
    home.assert_an_uninstall_gives_all_back(&sandbox);
}

#[test]
fn terminal_a_day_in_claude_codes_bwrap_sandbox() {
    let sandbox = Sandbox::new();
    let claude = Claude::new(&sandbox);
    claude.enable_sandbox();
    sandbox.install(&[]).success();
    play_the_day(&sandbox, &claude, &[HINT, WARNING]);
}

fn play_the_day<H: Host>(sandbox: &Sandbox, host: &H, advice_when_large: &[&str]) {
    host.trust_hooks();
    sandbox.configure("pulse-line.claude_cost_line", "true");
    sandbox.run(sandbox.bin("attic-store"), ["init"]).output().success();
    let (model, is_claude) = (host.model(), H::NAME == "claude");
    let (first, second) = (host.open(), host.open());

    // Read, read again, stash.
    model.script([
        read::<H>(sandbox),
        read::<H>(sandbox),
        Step::from_request(follow_the_rules),
        Step::say("answer 1").context(30_000).once_logged(sandbox),
    ]);
    assert_eq!(advice(&first.ask("port the importer", "answer 1"), "port the importer"), None);
    assert_eq!(model.last_request().count("[read-dedup: lines"), usize::from(is_claude));

    // The first window crosses a threshold while the second has a subagent at work.
    let (held, release) = compact_queue::held(Step::say("agent's answer").context(300_000));
    model.script_subagent("survey the tests", [read::<H>(sandbox), held]);
    model.script([
        Step::delegate_in_background("survey the tests"),
        Step::say("answer 2").context(40_000),
    ]);
    second.send("have it surveyed");
    second.wait_for("answer 2");
    let agents = model.wait_for(Kind::Subagent, 2);
    assert!(
        agents.tool_results().last().unwrap().text.contains("the last line")
            && agents.contains("report their handles")
    );
    let mut heard = Vec::new();
    for (prompt, answer) in
        [("dig in", "answer 3"), ("dig deeper", "answer 4"), ("and further", "answer 5")]
    {
        model.script(work(sandbox, answer, 260_000));
        heard.extend(advice(&first.ask(prompt, answer), prompt));
    }
    heard.sort();
    assert_eq!(heard, advice_when_large);
    let (log, other) = (host.transcript_with("answer 5"), host.transcript_with("answer 2"));
    assert_all_measure(sandbox, &log, 260_050);
    assert_all_measure(sandbox, &other, 40_050);
    // Claude Code tells the main agent at once, which takes a turn.
    let before = model.requests(Kind::Main).len();
    drop(release);
    if is_claude {
        model.wait_for(Kind::Main, before + 1);
    }

    // A queued compaction, in the first window alone.
    model.script([
        compact_queue::queue::<H>().context(262_000),
        Step::say("answer 6").context(262_000).once_logged(sandbox),
    ]);
    first.ask("wrap up", "answer 6");
    let ended = compact_queue::outcome(sandbox, 1);
    assert_eq!([&ended["state"], &ended["before"]], [&json!("compacted"), &json!(262_050)]);
    assert!(!model.wait_for(Kind::Compaction, 1).contains("have it surveyed"));
    first.wait_for(if is_claude { "✓ Compacted 262k" } else { "Context compacted" });
    model.script(work(sandbox, "answer 7", 90_000));
    assert_eq!(advice(&first.ask("next part", "answer 7"), "next part"), None);
    assert_eq!(model.last_request().count(FINDING), 1);

    // A nap, which a hook stores if the command cannot.
    script_nap(sandbox, host, "The cursor skips a page", "napped");
    first.ask(&format!("{} ", H::skill("oct-nap")), "napped");
    model.script(work(sandbox, "one more answer", 90_000));
    first.ask("one more part", "one more answer");

    // After a break the first window is stopped, and the second is not.
    go_idle(sandbox, host, "one more answer");
    first.send("rename the parser");
    first.wait_for(if is_claude { "3. Start clean" } else { STOP });
    let screen = first.wait_for("re-read 90k tokens");
    model.script(work(sandbox, "answer 8", 45_000));
    assert_eq!(advice(&second.ask("what did it find", "answer 8"), "have it surveyed"), None);

    // The handoff, in a clean context.
    model.script(work(sandbox, "answer 9", 22_000));
    if is_claude {
        first.choose("3", "answer 9");
        first.wait_until_idle();
    } else {
        let id = &screen.split("oct-wake ").nth(1).unwrap()[..8];
        first.clear(STOP);
        first.ask(&format!("{} {id}", H::skill("oct-wake")), "answer 9");
    }
    let woken = model.last_request();
    assert!(
        woken.contains("rename the parser")
            && woken.contains("> The cursor skips a page")
            && woken.contains("port the importer")
            && !woken.contains("have it surveyed")
    );
    assert_eq!(woken.count(FINDING), 1);
    assert_all_measure(sandbox, &host.transcript_with("answer 9"), 22_050);

    // The report has every request, and the journal nothing but what was meant.
    let paid = model.kinds().into_iter().filter(|kind| *kind != Kind::Side).count();
    assert_eq!(ask_octet(sandbox, "usage-checkup report --since 2d", None)["total"]["calls"], paid);
    let screen = first.ask(&format!("{} savings", H::skill("oct-checkup")), "The net total is");
    println!("{screen}");
    assert!(screen.contains("cache-age-gate") && screen.contains("compact-queue"), "{screen}");
    let journal = sandbox.journal();
    let actions = Vec::from_iter(
        journal.iter().flat_map(|entry| entry["action"].as_object().unwrap().keys()),
    );
    let expected = match is_claude {
        true => ["withheld", "crossed", "carried", "compaction", "started_clean"],
        false => ["crossed", "compaction", "carried", "stopped", "woke"],
    };
    assert_eq!(actions, expected);
    assert_eq!(model.requests(Kind::Compaction).len(), 1);
    assert!(
        !sandbox.octet_home().join("errors.log").exists(),
        "{}",
        sandbox.read(".octet/errors.log")
    );
}

fn terminal_each_binary_works_alone<H: Host>() {
    for binary in octet_tests::BINARIES.iter().copied() {
        let (sandbox, host) = H::with_octet(&["--only", binary]);
        assert_eq!(
            fs_err::read_dir(sandbox.octet_home().join("bin")).unwrap().count(),
            2 + usize::from(binary == "compact-queue")
        );
        let (model, window) = (host.model(), host.open());
        let skill = |name| format!("{} ", H::skill(name));
        sandbox.configure("pulse-line.claude_cost_line", "true");
        match binary {
            "read-dedup" => model.script([read::<H>(&sandbox), read::<H>(&sandbox)]),
            "compact-queue" => model.script([compact_queue::queue::<H>()]),
            _ => {}
        }
        model.script(work(&sandbox, "answer 1", 260_000));
        let screen = window.ask("port the importer", "answer 1");
        host.transcript_with("answer 1");
        model.script([Step::say("answer 2")]);
        let works = match binary {
            "saturation-check" => screen.contains(WARNING),
            "read-dedup" => {
                model.last_request().contains("[read-dedup: lines") == (H::NAME == "claude")
            }
            "pulse-line" => screen.contains("for 2 calls"),
            "compact-queue" => compact_queue::outcome(&sandbox, 1)["state"] == "compacted",
            "cache-age-gate" => {
                go_idle(&sandbox, &host, "answer 1");
                window.ask("go on", STOP).contains("ask the model to read the handoff")
            }
            "nap-note" => {
                ask_octet(&sandbox, "nap-note save --from-transcript", None);
                window.clear("answer 1");
                window.ask(&skill("oct-wake"), "answer 2");
                model.last_request().contains("port the importer")
            }
            "attic-store" => {
                window.ask(&skill("attic"), "answer 2");
                model.last_request().contains("Attic, level full")
            }
            _ => window.ask(&skill("oct-checkup"), "list prices").contains("259k"),
        };
        assert!(works, "{binary}:\n{}", window.screen());
        assert!(
            !sandbox.octet_home().join("errors.log").exists(),
            "{}",
            sandbox.read(".octet/errors.log")
        );
    }
}
