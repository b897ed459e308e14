//! A home with a stopped clock, and a record of what was run in it and what came back.

use std::{collections::BTreeSet, ffi::OsStr, path::Path};

use octet_tests::{Output, Run, Sandbox, fixture::Log, provided, release_bin, tree};
use regex::Regex;
use serde_json::Value;
use time::{Duration, OffsetDateTime, format_description::well_known::Rfc3339};

/// A Wednesday afternoon. It has to lie in the past, so that no file looks old enough to be pruned.
const START: &str = "2026-03-18T15:00:00Z";
/// JSON that is longer is indented.
const WIDTH: usize = 100;
/// What depends on the home's random name, and what stands for it.
const BY_THE_HOME: [(&str, &str); 3] = [
    ("folder-id: [^\n]*", "folder-id: [id]"),
    ("([ \"])[0-9a-f]{16}([ \"\n])", "$1[hash]$2"),
    ("\"score\": [0-9.]+", "\"score\": [score]"),
];

pub struct Scene {
    pub sandbox: Sandbox,
    record: String,
    /// The random ids of the notes, in the order of their making.
    notes: Vec<String>,
}

impl Scene {
    pub fn new() -> Scene {
        // Some figures count the bytes of a text that has a path in it.
        let sandbox = Sandbox::with_fixed_path_length();
        sandbox.stop_clock_at(OffsetDateTime::parse(START, &Rfc3339).unwrap());
        // The made-up logs draw their ids from this thread's generator.
        fastrand::seed(1);
        // A host, tmux or a notifier on the system's PATH would change the output.
        for tool in ["git", "sh"] {
            let found = sandbox.run("sh", ["-c", &format!("command -v {tool}")]).output().success();
            std::os::unix::fs::symlink(found.stdout.trim(), sandbox.temp().join(tool)).unwrap();
        }
        Scene { sandbox, record: String::new(), notes: Vec::new() }
    }

    /// With Octet installed for both hosts.
    pub fn installed() -> Scene {
        let scene = Scene::new();
        scene.prepare("octet install --host claude,codex").output().success();
        scene
    }

    pub fn heading(&mut self, text: &str) {
        self.record += &format!("\n━━━ {text}\n");
    }

    pub fn wait(&self, minutes: i64) {
        self.sandbox.stop_clock_at(self.sandbox.now() + Duration::minutes(minutes));
    }

    /// A command line whose first word is one of Octet's programs. `note0001` is the first note's id.
    pub fn prepare(&self, line: &str) -> Run {
        let words = shlex::split(&self.with_real_ids(line)).unwrap();
        let path =
            std::env::join_paths([self.sandbox.octet_home().join("bin"), self.sandbox.temp()]);
        let installed = Some(self.sandbox.bin(&words[0])).filter(|path| path.exists());
        let program = installed.unwrap_or_else(|| release_bin(&words[0]));
        let run = self.sandbox.run(program, []).args(&words[1..]);
        run.env("PATH", path.unwrap()).env("COLUMNS", "100").env("NO_COLOR", "1")
    }

    /// Runs a command line, and records it with its output.
    pub fn run(&mut self, line: &str) -> Output {
        self.record_run(line, self.prepare(line))
    }

    pub fn run_all(&mut self, lines: &[&str]) {
        for line in lines {
            self.run(line);
        }
    }

    /// Runs each line as it is, and then with `--json`.
    pub fn run_as_text_and_json(&mut self, lines: &[&str]) {
        for line in lines {
            self.run(line);
            self.run(&format!("{line} --json"));
        }
    }

    pub fn run_with_input(&mut self, line: &str, input: &str) -> Output {
        self.record_run(&format!("{line} <<< {input:?}"), self.prepare(line).stdin(input))
    }

    pub fn record_run(&mut self, label: &str, run: Run) -> Output {
        let output = run.output();
        self.record_output(&format!("$ {label}"), &output);
        output
    }

    pub fn record_output(&mut self, label: &str, output: &Output) {
        let mut text = String::from_iter(output.stdout.lines().map(|line| readable(line) + "\n"));
        text.extend(output.stderr.lines().map(|line| format!("[stderr] {line}\n")));
        if output.code != 0 {
            text += &format!("[exit {}]\n", output.code);
        }
        self.record_text(label, &text);
    }

    pub fn record_text(&mut self, label: &str, text: &str) {
        self.record += &format!("\n{label}\n{text}");
        self.learn_note_ids();
    }

    pub fn record_file(&mut self, path: impl AsRef<Path>) {
        let path = self.with_real_ids(&path.as_ref().to_string_lossy());
        self.record_text(&format!("── {path}"), &self.sandbox.read(&path));
    }

    pub fn record_files_below(&mut self, folder: &str) {
        for path in tree::files(&self.sandbox.home().join(folder)).keys() {
            self.record_file(path);
        }
    }

    /// The log's event, with the event's own fields added.
    pub fn event(&self, log: &impl Log, name: &str, fields: Value) -> Value {
        let mut event = log.event(name);
        let fields = serde_json::from_str(&self.with_real_ids(&fields.to_string())).unwrap();
        event.as_object_mut().unwrap().extend::<serde_json::Map<_, _>>(fields);
        event
    }

    /// Compares the record with `expected/NAME.snap`, and starts a new record.
    pub fn assert_matches(&mut self, name: &str) {
        // A hook that fails says nothing, which would otherwise pass for a decision.
        let errors = self.sandbox.octet_home().join("errors.log");
        if errors.exists() {
            self.record_file(&errors);
        }
        let record = std::mem::take(&mut self.record);
        let mut settings = insta::Settings::new();
        settings.set_snapshot_path(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("product/snapshots/expected"),
        );
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, self.redacted(&record).trim()));
    }

    fn learn_note_ids(&mut self) {
        let files = tree::files(&self.sandbox.octet_home().join("notes"));
        let notes = files.keys().filter(|path| path.extension() == Some(OsStr::new("md")));
        let ids = BTreeSet::from_iter(notes.filter_map(|path| path.file_stem()?.to_str()));
        for id in ids {
            if !self.notes.iter().any(|known| known == id) {
                self.notes.push(id.to_owned());
            }
        }
    }

    fn with_real_ids(&self, text: &str) -> String {
        let notes = self.notes.iter().enumerate();
        notes.fold(text.to_owned(), |text, (index, id)| text.replace(&stand_in(index), id))
    }

    fn redacted(&self, text: &str) -> String {
        let home = self.sandbox.home().display().to_string();
        // Claude Code names a project's folder after its path.
        let dashed_home = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let mut text = text
            .replace(&home, "/home/user")
            .replace(provided("OCTET_TEST_RELEASE").to_str().unwrap(), "/download")
            .replace(&dashed_home, "-home-user")
            .replace(env!("CARGO_PKG_VERSION"), "[version]");
        for (index, id) in self.notes.iter().enumerate() {
            text = text.replace(id, &stand_in(index));
        }
        for (pattern, stand_in) in BY_THE_HOME {
            text = Regex::new(pattern).unwrap().replace_all(&text, stand_in).into_owned();
        }
        text
    }
}

/// As long as a real id, so that columns stay aligned.
fn stand_in(index: usize) -> String {
    format!("note{:04}", index + 1)
}

/// A line of output, spread over several if it is long JSON.
fn readable(line: &str) -> String {
    match serde_json::from_str(line) {
        Ok(value) if line.starts_with(['{', '[', '"']) => indented(&value, ""),
        _ => line.to_owned(),
    }
}

fn indented(value: &Value, margin: &str) -> String {
    let (compact, inner) = (value.to_string(), format!("{margin}  "));
    let is_flat = |value: &Value| !value.is_object() && !value.is_array();
    match value {
        Value::String(text) if text.contains('\n') => {
            let lines = text.split('\n').map(|line| format!("\n{inner}│ {line}"));
            format!("\"{}\"", String::from_iter(lines))
        }
        Value::Array(items) if !items.iter().all(is_flat) => {
            let items = items.iter().map(|item| format!("{inner}{}", indented(item, &inner)));
            format!("[\n{}\n{margin}]", Vec::from_iter(items).join(",\n"))
        }
        Value::Object(fields) if compact.len() > WIDTH || compact.contains("\\n") => {
            let fields = fields
                .iter()
                .map(|(key, field)| format!("{inner}{key:?}: {}", indented(field, &inner)));
            format!("{{\n{}\n{margin}}}", Vec::from_iter(fields).join(",\n"))
        }
        _ => compact,
    }
}
