//! A shed of generated conversations. The test plays the mod.

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, Log, filler},
};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_compact-queue");

#[derive(Default)]
struct Conversation {
    rows: Vec<Value>,
    messages: Vec<Value>,
    /// What rode along with each batch, by the position of its last row.
    riders: Vec<(usize, String)>,
    /// The results that no shed may change.
    untouchable: Vec<String>,
}

impl Conversation {
    fn row(&mut self, role: &str, text: &str, calls: Value, results: Value) {
        self.rows.push(json!({"role": role, "text": text, "calls": calls, "results": results}));
    }

    /// A response with a thought and up to three calls, and its results with one kind of company.
    fn add_batch(&mut self, number: usize, random: &mut fastrand::Rng) {
        let company = random.u8(..9);
        let ids =
            Vec::from_iter((0..random.usize(1..4)).map(|call| format!("toolu_{number}_{call}")));
        let tool = if company == 0 { "AskUserQuestion" } else { "Read" };
        self.row("assistant", "", json!([]), json!([]));
        let calls = ids.iter().map(|id| json!({"id": id, "tool": tool, "subject": "a.txt"}));
        self.row("assistant", "", calls.collect(), json!([]));

        let mut blocks = Vec::new();
        for id in &ids {
            let text = format!("{id} {}.", filler(random.u64(..), random.usize(10..30_000)));
            self.row(
                "user",
                "",
                json!([]),
                json!([{"id": id, "text": text, "is_error": company == 1}]),
            );
            blocks.push(json!({"type": "tool_result", "id": id, "text": text}));
        }
        let (said, last) = (format!("said {number}."), blocks.len() - 1);
        match company {
            2 => blocks[0]["text"] = Value::Null,
            3 => blocks[0]["text"] = "The host has rewritten it".into(),
            4 => {
                self.row("user", &said, json!([]), json!([]));
                blocks.push(json!({"type": "text", "text": said}));
            }
            5 => blocks.push(json!({"type": "text", "text": said})),
            6 => {
                blocks[last]["text"] =
                    format!("{}\n\n{said}", blocks[last]["text"].as_str().unwrap()).into()
            }
            _ => {}
        }
        self.untouchable.extend(ids.into_iter().filter(|_| company <= 4));
        self.riders.extend(matches!(company, 5 | 6).then(|| (self.rows.len() - 1, said)));
        self.messages.push(
            json!({"role": "assistant", "blocks": [{"type": "thinking"}, {"type": "tool_use"}]}),
        );
        self.messages.push(json!({"role": "user", "blocks": blocks}));
    }
}

#[test]
fn nothing_that_was_said_is_lost_or_doubled_and_each_stub_leads_to_the_whole_result() {
    let mut stubs = 0;
    for seed in 0..20 {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        let mut log = ClaudeLog::new(&sandbox);
        log.turn(300_000);
        let mut talk = Conversation::default();
        (0..20).for_each(|number| talk.add_batch(number, &mut random));
        let request = json!({"session": log.id(), "transcript": log.path(), "event": "shed", "purpose": "apply", "rows": talk.rows, "messages": talk.messages});

        let plan = sandbox
            .run(PROGRAM, ["step"])
            .stdin(request.to_string())
            .output()
            .success()
            .json()["rewrite"]
            .take();

        let rebuilt = plan["rebuilt"].as_array().unwrap();
        for row in rebuilt {
            let position = row["position"].as_u64().unwrap() as usize;
            let (old, new) =
                (&talk.rows[position]["results"][0], row["results"][0].as_str().unwrap());
            if let Some((_, file)) =
                new.strip_suffix(']').and_then(|stub| stub.split_once("whole, Read "))
            {
                assert_eq!(sandbox.read(file), old["text"], "seed {seed}");
                assert!(!talk.untouchable.iter().any(|id| old["id"] == *id), "seed {seed}");
                stubs += 1;
            } else {
                assert_eq!(new, old["text"], "seed {seed}");
            }
        }
        for (position, said) in &talk.riders {
            let is_rebuilt = rebuilt.iter().any(|row| row["position"] == *position);
            assert_eq!(
                plan.to_string().matches(said).count(),
                usize::from(is_rebuilt),
                "seed {seed}"
            );
        }
        assert_eq!(plan["dropped"].as_array().unwrap().len(), 20, "seed {seed}");
    }
    assert!(stubs > 100, "{stubs}");
}
