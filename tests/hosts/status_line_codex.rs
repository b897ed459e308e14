//! Octet's status line in Codex.

use octet_tests::{Codex, Host, Step, Usage, Window, manual};

#[test]
fn terminal_it_has_the_clock_the_cost_and_codexs_own_items_and_is_undone_exactly() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let octet = |line: &str| sandbox.run(sandbox.bin("octet"), line.split(' ')).output().success();
    let usage = Usage { cache_read: 199_000, input: 1000, ..Usage::NONE };
    let reset = sandbox.now().unix_timestamp() + 3600;
    let answer = |text| Step::say(text).usage(usage).limit(44, reset);
    codex.model().script(["first answer", "second answer"].map(answer));
    // The daemon is running before the line is switched on.
    let plain = codex.open();
    plain.ask("go", "first answer");
    plain.wait_for("~/project · Scripted session");
    let (request, config) = (codex.model().last_request(), sandbox.read(".codex/config.toml"));
    assert!(!config.contains("statusline"));

    octet("pulse replace --host codex");

    let window = codex.open();
    window.ask("go", "second answer");
    window.wait_for("~/project · Scripted session");
    manual::assert_screen("GPT-6.2-Sol · 200k", &window.wait_for("5h 44%"));
    for piece in ["GPT-6.2-Sol · 200k 41% · cache", "m · $0.0"] {
        window.wait_for(piece);
    }
    let with_line = codex.model().last_request();
    assert!(!with_line.contains("status_line") && with_line.bytes.abs_diff(request.bytes) < 20);

    let log = codex.transcript_with("second answer");
    sandbox.age(&log, 20);
    println!("{}", window.wait_for("To accept, send $oct-compact"));
    sandbox.age(&log, 20);
    println!("{}", window.wait_for("may be cold: $"));
    octet("off");
    window.wait_until("Codex's own items alone", |screen| {
        screen.contains("GPT-6.2-Sol · ~/project · Scripted session")
    });
    octet("on");

    assert!(octet("pulse restore --host codex").stdout.contains("The cost line is on"));
    // Codex counts there how often a window has announced a model.
    let settings = |text: &str| {
        String::from_iter(text.split_inclusive('\n').filter(|line| !line.starts_with("\"gpt-")))
    };
    assert_eq!(settings(&sandbox.read(".codex/config.toml")), settings(&config));
    codex.open_with(&[], Window::WIDTH).wait_for("GPT-6.2-Sol default · ~/project");
    assert!(!sandbox.octet_home().join("errors.log").exists());
}
