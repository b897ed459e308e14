//! Killing a program at each point where it changes a file. It needs `strace` and `taskset`.

use std::{collections::BTreeMap, path::Path};

use crate::Sandbox;

/// A `?` lets strace pass over a call that this processor lacks.
const CHANGING_CALLS: &str = "?open,openat,write,fchmod,?mkdir,mkdirat,?rename,?renameat,renameat2,?link,linkat,?unlink,unlinkat,?rmdir";

/// Runs the program once to its end, and then once for each change, killed just before making it.
/// `prepare` comes before each run, and `check` after it, with the name of the point.
pub fn at_every_change(
    sandbox: &Sandbox,
    program: &Path,
    arguments: &[&str],
    mut prepare: impl FnMut(),
    mut check: impl FnMut(&str),
) {
    let log = sandbox.temp().join("strace.log");
    let core = first_allowed_core();
    let mut run = |rule: &str| {
        prepare();
        // On one core no threads share out the work, so the calls come in the same order each time.
        let mut strace = sandbox.command("taskset");
        strace.args(["--cpu-list", &core, "strace"]);
        strace.arg("-o").arg(&log).args(["-e", rule]).arg(program).args(arguments);
        strace.output().expect("this test needs strace").status.success()
    };
    assert!(run(&format!("trace={CHANGING_CALLS}")));
    let trace = fs_err::read_to_string(&log).unwrap();
    check("no point");

    let mut counts = BTreeMap::<&str, u32>::new();
    for line in trace.lines() {
        let Some((call, _)) = line.split_once('(') else { continue };
        let count = *counts.entry(call).and_modify(|count| *count += 1).or_insert(1);
        let only_reads = call.starts_with("open") && !line.contains("O_CREAT");
        if !only_reads && !line.contains(" = -1 ") {
            assert!(!run(&format!("inject={call}:signal=KILL:when={count}")), "survived {line}");
            check(line);
        }
    }
    assert!(counts.len() > 2, "{trace}");
}

fn first_allowed_core() -> String {
    let status = fs_err::read_to_string("/proc/self/status").unwrap();
    let (_, list) = status.split_once("Cpus_allowed_list:").unwrap();
    list.trim_start().chars().take_while(char::is_ascii_digit).collect()
}
