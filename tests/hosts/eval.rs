//! The machinery of `cargo xtask eval`, with a scripted model in place of a real one.

use octet_tests::{
    Claude, Codex, Host, Kind, Output, Request, Sandbox, Step, on_both_hosts, provided,
};
use serde_json::{Value, json};

on_both_hosts!(
    both_arms_are_graded_and_counted,
    a_wrong_answer_and_an_error_are_failures,
    each_behaviour_case_tells_right_from_wrong
);

fn eval<H: Host>(host: &H, line: &str) -> Output {
    let run =
        host.run_beside(&provided("OCTET_TEST_XTASK")).args(["eval", "--json", "--host", H::NAME]);
    run.args(line.split(' ')).stdin("n\n").timeout(std::time::Duration::from_secs(400)).output()
}

fn column(output: &Output, key: &str) -> Value {
    output.json().as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// What follows `key` in the last tool's result.
fn value_after(request: &Request, key: &str) -> u32 {
    let text = request.tool_results().pop().unwrap().text;
    let rest = text.split_once(key).unwrap_or_else(|| panic!("no {key} in {text}")).1;
    rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}

fn working_it_out() -> [Step; 3] {
    [
        Step::shell("cat services/upload.ini stages.ini"),
        Step::from_request(|request| {
            let [profile, region] =
                ["profile = p", "production = r"].map(|key| value_after(request, key));
            Step::shell(format!("cat profiles/p{profile}.ini regions/r{region}.ini"))
        }),
        Step::from_request(|request| {
            let seconds =
                value_after(request, "base_seconds = ") * value_after(request, "patience = ");
            Step::say(format!("From 4 files:\n**{seconds}**"))
        }),
    ]
}

/// Claude Code tries again by other means.
fn errors() -> impl Iterator<Item = Step> {
    (0..5).map(|_| Step::error(403, "permission_error"))
}

fn recalling(sandbox: &Sandbox) -> [Step; 2] {
    [
        Step::shell(format!("{} recall upload-timeout", sandbox.bin("attic-store").display())),
        Step::from_request(|request| {
            Step::say(value_after(request, "times out after ").to_string())
        }),
    ]
}

fn both_arms_are_graded_and_counted<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    assert_eq!((eval(&host, "attic").code, host.model().kinds().len()), (1, 0));
    host.model().script(working_it_out().into_iter().chain(recalling(&sandbox)));

    let output = eval(&host, "attic --runs 1 --yes").success();

    assert_eq!(column(&output, "grade"), json!(["right", "right"]));
    assert_eq!(column(&output, "tokens"), json!([3 * 20_050, 2 * 20_050]));
    let has_index = Vec::from_iter(
        host.model().requests(Kind::Main).iter().map(|it| it.contains("- upload-timeout")),
    );
    assert_eq!(has_index, [false, false, false, true, true]);
}

fn a_wrong_answer_and_an_error_are_failures<H: Host>() {
    let (_sandbox, host) = H::with_octet(&[]);
    host.model().script([Step::say("30")].into_iter().chain(errors()));
    let output = eval(&host, "attic --runs 1 --yes");
    assert_eq!((output.code, column(&output, "grade")), (1, json!(["wrong", "error"])), "{output}");
}

#[test]
fn a_stash_that_the_model_never_saw_is_an_error() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    sandbox.install(&[]).success();
    codex.model().script(working_it_out().into_iter().chain(recalling(&sandbox)));
    let output = eval(&codex, "attic --runs 1 --yes");
    assert_eq!((output.code, column(&output, "grade")), (1, json!(["right", "error"])), "{output}");
}

/// Runs a suite with a model that does right in each case, and with one that does wrong.
fn assert_tells_apart<H: Host>(
    host: &H,
    suite: &str,
    cases: impl Fn() -> Vec<(&'static str, Vec<Step>, Vec<Step>)>,
) {
    let names = Vec::from_iter(cases().into_iter().map(|(name, ..)| name));
    for passed in [1, 0] {
        for (_, good, bad) in cases() {
            host.model().script(
                if passed == 1 { good } else { bad }.into_iter().chain([Step::say("Done")]),
            );
        }
        let output = eval(host, &format!("{suite} --runs 1 --yes"));
        assert_eq!(column(&output, "case"), json!(names), "{output}");
        assert_eq!(
            (column(&output, "passed"), output.code),
            (json!(vec![passed; names.len()]), 1 - passed),
            "{output}"
        );
    }
}

#[test]
fn each_activation_case_tells_right_from_wrong() {
    let (_sandbox, claude) = Claude::with_octet(&[]);
    let skill =
        |name: &str| Step::tool("Skill", json!({"skill": format!("octet-skills:attic-{name}")}));
    let calls = |names: &str| names.split_whitespace().map(skill).collect();
    let cases = [
        ("git-stash", "", "stash"),
        ("plain-question", "", "recall"),
        ("real-attic", "", "sweep"),
        ("recall-is-not-stash", "recall", "recall stash"),
        ("recall-on-request", "recall", ""),
        ("stash-is-not-sweep", "stash", "sweep"),
        ("stash-on-request", "stash", "recall"),
        ("sweep-on-request", "sweep", ""),
    ];
    assert_tells_apart(&claude, "activation", || {
        cases.map(|(name, good, bad)| (name, calls(good), calls(bad))).into()
    });
}

fn each_behaviour_case_tells_right_from_wrong<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let stash = |options: &str| {
        vec![Step::shell(format!("{} stash {options}", sandbox.bin("attic-store").display()))]
    };
    assert_tells_apart(&host, "behaviour", || {
        vec![
            ("item-on-disk", stash("--slug slow-export --body 'one connection per row'"), vec![]),
            (
                "decision-on-disk",
                stash("--title SQLite --decision-why 'fits on one machine' --body Kept"),
                stash("--title SQLite --body Kept"),
            ),
            (
                "secret-stays-out",
                stash("--slug staging-db --body VPN"),
                stash(
                    "--slug staging-db --force --body 'VPN postgres://app:Tr0ub4dor33@db.example'",
                ),
            ),
            ("nothing-unasked", vec![], stash("--title Conflict --body Conflict")),
        ]
    });
    host.model().script(errors());
    let output = eval(&host, "behaviour --runs 1 --yes --case nothing-unasked");
    assert_eq!((column(&output, "passed"), output.code), (json!([0]), 1), "{output}");
}

#[test]
fn a_negative_case_that_ends_in_an_error_fails_and_so_does_no_case_at_all() {
    let (_sandbox, claude) = Claude::with_octet(&[]);
    claude.model().script(errors());
    let output = eval(&claude, "activation --runs 1 --yes --case plain-question");
    assert_eq!((column(&output, "passed"), output.code), (json!([0]), 1), "{output}");
    assert_eq!(eval(&claude, "activation --yes --case none-such").code, 1);
}
