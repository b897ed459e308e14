//! Items that Attic wrote or a person edited, and updates that must keep what they do not change.

use octet_tests::Sandbox;
use serde_json::{Value, json};

use crate::{INDEX, attic, attics_own, item, ok, stash};

fn recalled(sandbox: &Sandbox, slug: &str) -> Value {
    attic(sandbox, &format!("recall {slug} --json")).output().success().json()
}

#[test]
fn an_update_keeps_what_it_was_not_asked_to_change() {
    let sandbox = Sandbox::new();
    let fields = "--kind plan --title Roadmap --hook handwritten --confidence verified --tags x";
    stash(&sandbox, &format!("a {fields}"), "first");
    let before = recalled(&sandbox, "a")["meta"].take();

    stash(&sandbox, "a", "second");

    let after = recalled(&sandbox, "a")["meta"].take();
    for key in ["kind", "title", "confidence", "tags"] {
        assert_eq!(after[key], before[key], "{key}");
    }
    assert!(sandbox.read(INDEX).contains("· plan · handwritten"));
}

#[test]
fn lists_are_read_in_every_form_that_yaml_has() {
    for tags in ["[one, two]", "[\"one\", 'two']", "\n  - one\n  - two", "\n- one\n- two"] {
        let sandbox = Sandbox::new();
        attics_own(&sandbox, "a", &format!("tags: {tags}\n"));
        ok(&sandbox, "pin a");
        assert_eq!(recalled(&sandbox, "a")["meta"]["tags"], json!(["one", "two"]), "{tags}");
    }
}

#[test]
fn one_bad_file_stops_no_command_over_the_others() {
    let sandbox = Sandbox::new();
    attics_own(&sandbox, "good", "");
    sandbox.write(item("binary"), b"\xff\xfe\x00broken");
    std::fs::create_dir(sandbox.home().join(item("folder"))).unwrap();
    sandbox.write(INDEX, b"# Attic index\n\n- [good](items/good.md) \xb7 finding \xb7 caf\xe9\n");

    for line in ["recall Body", "rebuild", "index", "review --all", "prune", "stats"] {
        let said = ok(&sandbox, line);
        assert!(said.contains("good") || ["rebuild", "stats"].contains(&line), "{line}: {said}");
    }
}

#[test]
fn an_age_in_m_is_months_as_in_attic() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "new", "text");
    attics_own(&sandbox, "old", "");
    let said = ok(&sandbox, "prune --older-than 3m");
    assert!(said.contains("3 months") && said.contains("old") && !said.contains("new"), "{said}");
}

#[test]
fn a_value_that_looks_like_a_flag_is_stored() {
    let sandbox = Sandbox::new();
    for flag in ["--version", "--help"] {
        ok(&sandbox, &format!("stash --slug a --body {flag}"));
        assert!(sandbox.read(item("a")).contains(flag));
    }
}
