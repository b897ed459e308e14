//! `habits`.

use octet_tests::{fixture::Log, on_both_logs};

use super::*;

on_both_logs!(all_five_are_found_and_only_the_chosen_rules_are_saved);

fn all_five_are_found_and_only_the_chosen_rules_are_saved<L: Log>() {
    let sandbox = Sandbox::new();
    let (mut log, large) = (L::new(&sandbox), Usage::warm(120_000));
    log.minutes_ago(3 * 24 * 60).prompt("Explain it").answer(&"At length. ".repeat(200), large);
    log.prompt("So, yes?").answer("Yes", large).compact(20_000);
    for prompt in
        ["No, the other", "wrong file", "Don't use ghp_0123456789abcdefghijklmnopqrstuvwxyz"]
    {
        log.prompt(prompt).answer("Sorry", large);
    }
    let found = json(&sandbox, "habits");
    let times =
        Vec::from_iter(found.as_array().unwrap().iter().map(|it| it["times"].as_u64().unwrap()));
    assert_eq!(times, [1, 4, 3, 1, 3], "{found:#}");
    assert!(found[0]["usd"].as_f64().unwrap() > 0.0 && !found.to_string().contains("ghp_0123"));
    assert_eq!(json(&sandbox, "habits 2"), json!([]));

    let save = || {
        checkup(&sandbox, &format!("habits --save 1,3 --host {}", L::HOST))
            .output()
            .success()
            .stdout
    };
    let said = save();
    let file = said.strip_prefix("Saved in ").unwrap().split(": ").next().unwrap();
    let text = sandbox.read(file);
    assert!(
        text.lines().count() == 2
            && text.contains("Lead with")
            && text.contains("second correction")
    );
    save();
    assert_eq!(sandbox.read(file), text);
}
