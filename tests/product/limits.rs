//! Once a fit is good, every price is also a share of the user's limit.

use octet_tests::{
    Sandbox, Usage,
    fixture::{CodexLog, Log, minutes_from_now},
};

const SHARE: &str = "% of your 5-hour limit";

/// Three days, on each of which every call takes one point of the limit.
fn steady_days(sandbox: &Sandbox) {
    for start in [3 * 1440, 2 * 1440, 1440] {
        let (mut log, reset) = (CodexLog::new(sandbox), minutes_from_now(300 - i64::from(start)));
        log.minutes_ago(start).prompt("Go on");
        for call in 0..60 {
            let usage = Usage {
                cache_read: 20_000 + u64::from(call) * 4000,
                input: 4000,
                output: 20_000,
                ..Usage::NONE
            };
            log.minutes_ago(start - call)
                .limit(f64::from(call + 1), reset)
                .shell("make", "", 0, usage);
        }
    }
}

#[test]
fn the_gate_and_the_cost_line_say_dollars_until_the_fit_is_good() {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "codex"]).success();
    let messages = || {
        let mut log = CodexLog::new(&sandbox);
        log.minutes_ago(90).turn(200_000);
        let mut prompt = log.event("UserPromptSubmit");
        prompt["prompt"] = "go on".into();
        let said = [("cache-age-gate", prompt), ("pulse-line", log.event("Stop"))].map(
            |(binary, event)| {
                let hook = sandbox.run(sandbox.bin(binary), ["on-event", "--host", "codex"]);
                hook.stdin(event.to_string()).output().stdout
            },
        );
        fs_err::remove_file(log.path()).unwrap();
        said
    };
    for text in messages() {
        assert!(text.contains('$') && !text.contains(SHARE), "{text}");
    }

    steady_days(&sandbox);
    sandbox.run(sandbox.bin("usage-checkup"), ["limits"]).output().success();

    for text in messages() {
        assert!(text.contains(&format!("{SHARE} ($")), "{text}");
    }
    let advice = sandbox.run(sandbox.bin("usage-checkup"), ["tune"]).output().success().stdout;
    assert!(advice.contains("your 5-hour limit"), "{advice}");
}
