//! Counts the work of each usual path, and holds it to `budgets.md`.

use octet_tests::budgets::{self, Count, Work};
use octet_tests::usual_paths::{self, Call};
use octet_tests::{Sandbox, provided};

/// Far more than any budget of bytes, so that a hook which reads it all is noticed.
const TRANSCRIPT_BYTES: u64 = 1_000_000;

/// How often these are made depends on the C library, the kernel or the build.
const UNCOUNTED: [&str; 10] = [
    "brk",
    "munmap",
    "mremap",
    "mprotect",
    "madvise",
    "getrandom",
    "clock_gettime",
    "futex",
    "sigaltstack",
    "exit_group",
];

#[test]
fn the_usual_paths_keep_to_their_budgets_under_strace() {
    let sandbox = Sandbox::with_fixed_path_length();
    usual_paths::install(&sandbox, &provided("OCTET_TEST_RELEASE"));
    let mut all = Vec::new();
    usual_paths::play(&sandbox, TRANSCRIPT_BYTES, &mut |name, call| {
        all.push(Work { name: name.into(), counts: count(&sandbox, &trace(&sandbox, call)) });
    });
    budgets::assert_within(&all);
}

fn trace(sandbox: &Sandbox, call: &Call) -> String {
    let log = sandbox.temp().join("strace.log");
    let strace = sandbox.run("strace", ["-o"]).arg(&log).arg(&call.command.program);
    // With a rule for the time zone, no file of the machine's is read for it.
    let run = strace.args(&call.command.args).env("TZ", "UTC0").stdin(&call.input);
    call.check(sandbox, &run.output().success().stdout);
    sandbox.read(log)
}

fn count(sandbox: &Sandbox, trace: &str) -> Vec<Count> {
    let home = sandbox.home().display().to_string();
    let calls: Vec<_> = trace
        .lines()
        .filter_map(SystemCall::parse)
        .skip_while(|call| !call.is_on_input() && !call.is_in(&home))
        .filter(SystemCall::is_counted)
        .collect();
    assert!(calls.iter().any(SystemCall::is_on_input), "the input was never read:\n{trace}");

    let named = |names: &'static [&str]| calls.iter().filter(|call| names.contains(&call.name));
    let opened = named(&["open", "openat", "openat2"]).filter(|call| call.result.is_some());
    let reads = named(&["read", "pread64", "readv", "preadv"]).filter(|call| !call.is_on_input());
    let started = named(&["fork", "vfork", "clone", "clone3"]).filter(|call| call.result.is_some());
    vec![
        Count { of: "System calls", value: calls.len() as u64 },
        Count { of: "Files opened", value: opened.count() as u64 },
        Count { of: "Bytes read", value: reads.filter_map(|call| call.result).sum() },
        Count { of: "Processes", value: started.count() as u64 },
    ]
}

/// A line of strace's log.
struct SystemCall<'a> {
    name: &'a str,
    arguments: &'a str,
    /// None if it failed, or returned no plain number.
    result: Option<u64>,
}

impl<'a> SystemCall<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (call, result) = line.rsplit_once(" = ")?;
        let (name, arguments) = call.split_once('(')?;
        Some(Self { name, arguments, result: result.parse().ok() })
    }

    fn is_on_input(&self) -> bool {
        let waits =
            self.name.ends_with("poll") && self.arguments.starts_with("[{fd=0, events=POLLIN");
        waits || (self.name == "read" && self.arguments.starts_with("0,"))
    }

    /// The program lies in the home too, and is named there while it is loaded.
    fn is_in(&self, home: &str) -> bool {
        self.arguments.contains(home) && !matches!(self.name, "execve" | "readlink" | "readlinkat")
    }

    fn is_counted(&self) -> bool {
        match self.name {
            "mmap" => !self.arguments.contains("MAP_ANONYMOUS"),
            // A debug build checks each file before it closes it.
            "fcntl" => !self.arguments.contains("F_GETFD"),
            // Rust asks once whether the kernel has this call.
            "statx" => !self.arguments.starts_with("0, NULL"),
            name => !UNCOUNTED.contains(&name),
        }
    }
}
