//! The carry-over and the search, installed. The scripted summary leaves everything out.

use octet_tests::{
    Claude, Codex, Host, Kind, Model, Request, Sandbox, Step, Window, fixture::filler, wait_until,
};
use serde_json::json;

use crate::compact_queue::{held, outcome, queue};

pub const MARK: &str = "<octet-carry-over>";
const END: &str = "</octet-carry-over>";

const ORDER: &str = "Port the importer, and never push to main";
const SECRET: &str = "hunter2222";
const IN_MID_TURN: &str = "keep the old column names";
const QUESTION: &str = "Which store shall hold the rows?";
const CHOICE: &str = "Redis";
const PROPOSAL: &str = "Shall I drop the legacy table too?";
const RUNNING: &str = "Now move the refunds";
const RULES: &str = "src/billing/rules.txt";
const RULES_TEXT: &str = "ROUNDING_MODE is half-even\n金额必须四舍五入\napi_key=hunter2222abcdef\n";

/// A context of this size is compacted before the next request.
const FULL: u64 = 195_000;

/// What differs between the hosts.
trait Compacting: Host {
    /// In the row that a compaction leaves in the log.
    const BOUNDARY: &str;
    const KEEPS_MESSAGES: bool;

    fn compact_when_full(&self);

    fn question() -> Step;

    /// Starts a subagent that does not inherit the conversation.
    fn subagent(task: &str) -> Step;

    /// Leaves the session to the next process.
    fn close(&self, window: Window) {
        drop(window);
    }
}

impl Compacting for Claude {
    const BOUNDARY: &str = r#""subtype":"compact_boundary""#;
    const KEEPS_MESSAGES: bool = false;

    fn compact_when_full(&self) {
        self.add_settings(json!({"autoCompactWindow": 200_000}));
    }

    fn question() -> Step {
        let question = json!({"question": QUESTION, "header": "Store", "options": options(), "multiSelect": false});
        Step::tool("AskUserQuestion", json!({"questions": [question]}))
    }

    fn subagent(task: &str) -> Step {
        Step::delegate(task)
    }
}

impl Compacting for Codex {
    const BOUNDARY: &str = r#""type":"compacted""#;
    const KEEPS_MESSAGES: bool = true;

    fn compact_when_full(&self) {
        self.add_config("model_auto_compact_token_limit = 190000");
    }

    fn question() -> Step {
        let question =
            json!({"id": "store", "question": QUESTION, "header": "Store", "options": options()});
        Step::tool("request_user_input", json!({"questions": [question]}))
    }

    fn subagent(task: &str) -> Step {
        let brief = json!({"task_name": "awaited", "message": task, "fork_turns": "none"});
        Step::tool("collaboration.spawn_agent", brief)
    }

    fn close(&self, window: Window) {
        drop(window);
        self.run(&["app-server", "daemon", "stop"]).output().success();
    }
}

fn options() -> serde_json::Value {
    json!([{"label": CHOICE, "description": "In memory"}, {"label": "SQLite", "description": "On disk"}])
}

/// Claude Code gives up on a context that fills again within three requests.
fn work_until_full() -> [Step; 4] {
    let work = || Step::shell("echo working");
    [work(), work(), work(), Step::shell("seq 3000").context(FULL)]
}

#[track_caller]
fn the_one_carry_over(request: &Request) -> String {
    let all = request.conversation();
    assert_eq!([all.matches(MARK).count(), all.matches(END).count()], [1, 1], "{all}");
    all[all.find(MARK).unwrap()..all.find(END).unwrap()].to_owned()
}

/// Runs the line that the carry-over gives, with `words` in place of its placeholder.
fn search(words: &str) -> Step {
    let words = words.to_owned();
    Step::from_request(move |request| {
        let carried = the_one_carry_over(request);
        let line = carried.lines().find(|line| line.ends_with(" search WORDS")).unwrap();
        Step::shell(line.rsplit(": ").next().unwrap().replace("WORDS", &words))
    })
}

/// The results of the last request's latest calls.
fn last_results<const N: usize>(host: &impl Host) -> [String; N] {
    let results = host.model().last_request().tool_results();
    std::array::from_fn(|index| results[results.len() - N + index].text.clone())
}

/// One long session.
struct Day<'a, H> {
    sandbox: &'a Sandbox,
    host: &'a H,
}

impl<H: Compacting> Day<'_, H> {
    fn model(&self) -> &Model {
        self.host.model()
    }

    fn boundaries(&self) -> usize {
        self.sandbox.read(&self.host.transcripts()[0]).matches(H::BOUNDARY).count()
    }

    fn compact(&self, window: &Window) {
        let before = self.boundaries();
        window.send("/compact");
        wait_until("the compaction", || self.boundaries() > before);
        window.wait_until_idle();
    }

    /// Returns the carry-over in the turn's last request.
    #[track_caller]
    fn turn(&self, window: &Window, prompt: &str, answer: &str) -> String {
        self.model().script([Step::say(answer)]);
        window.ask(prompt, answer);
        self.host.transcript_with(answer);
        self.words_have_arrived()
    }

    #[track_caller]
    fn words_have_arrived(&self) -> String {
        let request = self.model().last_request();
        let carried = the_one_carry_over(&request);
        assert!(request.contains(Model::SUMMARY) && !carried.contains(SECRET), "{carried}");
        for typed in [ORDER, IN_MID_TURN] {
            assert_eq!(request.count(typed), 1, "{typed}: {carried}");
            assert_eq!(carried.contains(&format!("\n> {typed}")), !H::KEEPS_MESSAGES, "{carried}");
        }
        assert!(carried.contains(&format!("{QUESTION}\n> {CHOICE}\n")), "{carried}");
        assert!(carried.contains(RULES), "{carried}");
        carried
    }

    /// An order, a message in mid-turn and an answer in a dialog.
    fn say_it_all(&self, window: &Window) {
        self.sandbox.write(format!("project/{RULES}"), RULES_TEXT);
        let (waiting, release) = held(Step::shell("echo waiting"));
        let answer = Step::say(format!("The importer is ported. {PROPOSAL}"));
        self.model().script([Step::shell(format!("cat {RULES}")), waiting, H::question(), answer]);
        window.send(&format!("{ORDER}. The password={SECRET}"));
        self.model().wait_for(Kind::Main, 2);
        window.send(IN_MID_TURN);
        drop(release);
        window.wait_for("On disk");
        window.press_until("Enter", "The importer is ported");
        window.wait_until_idle();
        self.host.transcript_with(PROPOSAL);
    }

    /// One by hand, and two in mid-turn.
    fn first_three_compactions(&self, window: &Window) {
        self.compact(window);
        self.turn(window, "do it", "The table is dropped");

        self.model().script(work_until_full().into_iter().chain(work_until_full()));
        let carried = self.turn(window, RUNNING, "The refunds are moved");
        assert_eq!(self.boundaries(), 3);
        let (finished, running) = carried.split_once("not finished").expect(&carried);
        assert!(finished.contains(&format!("{PROPOSAL}\n> do it\n")), "{carried}");
        assert!(!finished.contains(RUNNING), "{carried}");
        assert_eq!(running.contains(RUNNING), !H::KEEPS_MESSAGES, "{carried}");
    }

    fn queued_compaction(&self, window: &Window) {
        self.model().script([queue::<H>()]);
        self.turn(window, "Wrap it up", "All is wrapped up");
        assert_eq!(outcome(self.sandbox, 1)["state"], "compacted");
        window.wait_until_idle();
        let carried = self.turn(window, "Now the receipts", "The receipts are done");
        assert!(!carried.contains("not finished"), "{carried}");
        assert_eq!(carried.contains("> Wrap it up"), !H::KEEPS_MESSAGES, "{carried}");
    }

    /// One just before a resume, and two in mid-turn, with a subagent between them that has its own.
    fn last_three_compactions(&self, window: Window) {
        self.compact(&window);
        self.host.close(window);
        self.model().script([Step::say("Resumed")]);
        let log = &self.host.transcripts()[0];
        let name = log.file_stem().unwrap().to_str().unwrap();
        let session = &name[name.len() - 36..];
        self.host.resume(session, "Go on with the taxes");
        self.words_have_arrived();

        let task = "Count the sheep";
        self.model().script_subagent(task, work_until_full());
        self.model().script(work_until_full());
        self.model().script([H::subagent(task)]);
        self.model().script(work_until_full());
        self.model().script([search("rounding_mode"), search("四舍五入")]);
        self.host.resume(session, "Now the reports");

        self.words_have_arrived();
        let of_subagent = self.model().requests(Kind::Subagent);
        assert!(of_subagent.last().unwrap().contains(Model::SUMMARY));
        assert!(of_subagent.iter().all(|it| !it.contains(MARK) && !it.contains(ORDER)));
        assert_eq!(self.model().requests(Kind::Compaction).len(), 7 + 1);
        for found in last_results::<2>(self.host) {
            assert!(found.contains("the best 1 of 1") && found.contains("half-even"), "{found}");
            assert!(!found.contains(SECRET), "{found}");
        }
        assert!(!self.sandbox.octet_home().join("errors.log").exists());
    }
}

impl Day<'_, Claude> {
    /// The carry-over that a compaction in mid-turn has left stays, and the shed output can be found.
    fn shed(&self, window: &Window) {
        for number in 0..8 {
            let text = format!("parcel_{number} weighs {number} kg\n{}", filler(number, 15_000));
            let file = self.sandbox.write(format!("project/{number}.txt"), text);
            self.model().script([Step::tool("Read", json!({"file_path": file}))]);
        }
        self.model().script([Step::say("All are read").context(90_000)]);
        window.ask("Read the parcels", "All are read");
        self.host.transcript_with("All are read");
        assert!(self.model().last_request().contains("2999\n3000"));
        window.send("/oct-shed");
        window.wait_for("2. Shed anyway");
        window.choose("2", "Shed about");
        window.wait_until_idle();

        self.turn(window, "Is anything lost?", "Nothing is lost");
        assert!(!self.model().last_request().contains("weighs 1 kg"));
        assert!(!self.model().last_request().contains("2999\n3000"));
        assert_eq!(self.model().last_request().count("Attic, level"), 1);
        self.model().script([search("parcel_1")]);
        self.turn(window, "Weigh the second", "It is weighed");
        let [found] = last_results(self.host);
        assert!(found.contains("parcel_1 weighs 1 kg"), "{found}");
    }
}

#[test]
fn terminal_claude_code_has_the_words_after_seven_compactions_and_a_shed() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.compact_when_full();
    sandbox.run(sandbox.bin("attic-store"), ["init"]).output().success();
    let (day, window) = (Day { sandbox: &sandbox, host: &claude }, claude.open());

    day.say_it_all(&window);
    day.first_three_compactions(&window);
    day.shed(&window);
    day.queued_compaction(&window);
    day.last_three_compactions(window);
}

#[cfg(unix)]
#[test]
fn terminal_codex_has_the_words_after_seven_compactions() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    codex.compact_when_full();
    codex.add_config("[features]\ndefault_mode_request_user_input = true");
    let (day, window) = (Day { sandbox: &sandbox, host: &codex }, codex.open());

    day.say_it_all(&window);
    day.first_three_compactions(&window);
    day.queued_compaction(&window);
    day.last_three_compactions(window);
}

/// Headless, a call that would prompt is refused.
fn the_model_searches_its_own_session_and_no_other<H: Compacting>(prepare: impl Fn(&H)) {
    let sandbox = Sandbox::with_home_named("Zoë's home (new)");
    let host = H::new(&sandbox);
    sandbox.install(&[]).success();
    host.trust_hooks();
    host.disable_mod();
    host.compact_when_full();
    prepare(&host);
    sandbox.write(format!("project/{RULES}"), RULES_TEXT);

    sandbox.configure("nap-note.carry", "false");
    host.model().script(work_until_full());
    let other = host.ask("The mascot is a zebra").session_id;
    let request = host.model().last_request();
    assert!(request.contains(Model::SUMMARY) && !request.contains(MARK));

    sandbox.configure("nap-note.carry", "true");
    host.model().script([Step::shell(format!("cat {RULES}"))]);
    host.model().script(work_until_full());
    let file = format!("mascot --transcript \"{}\"", host.transcript(&other).display());
    let session = format!("mascot --session {other}");
    host.model()
        .script(["ROUNDING_MODE", RULES, "mascot", "mascot --all", &session, &file].map(search));
    host.ask(ORDER);

    assert_eq!(host.model().last_request().count(ORDER), 1);
    let [name, path, absent, refused @ ..] = last_results::<6>(&host);
    assert!(name.contains("the best 1 of 1") && name.contains("half-even"), "{name}");
    assert!(path.contains(&format!("cat {RULES}")), "{path}");
    assert!(absent.contains("nothing with those words"), "{absent}");
    for result in refused {
        assert!(
            result.contains("needs the user's approval") && !result.contains("zebra"),
            "{result}"
        );
    }
}

#[test]
fn without_the_mod_claude_code_carries_and_searches_in_its_bwrap_sandbox() {
    the_model_searches_its_own_session_and_no_other(Claude::enable_sandbox);
}

#[test]
fn codex_carries_over_a_compaction_on_the_server_and_searches_in_its_sandbox() {
    // Only a provider of this name compacts on the server.
    let provider = "[model_providers.scripted]\nname = \"OpenAI\"";
    the_model_searches_its_own_session_and_no_other(|codex: &Codex| codex.add_config(provider));
}
