//! `dream`, `archive` and `restore`.

use octet_tests::Sandbox;

use crate::{json, nap, save, saved, text};

#[test]
fn advice_goes_by_content() {
    let sandbox = Sandbox::new();
    let by_session = || nap(&sandbox, "save").env("CODEX_THREAD_ID", "one");
    let expected = [
        (saved(by_session(), "- [ ] a"), "archive"),
        (saved(by_session(), "- [ ] a\n- [ ] b"), "keep"),
        (save(&sandbox, "done\n- [x] c\n- [-] d"), "archive"),
        (save(&sandbox, "a thought"), "check"),
    ];
    let rows = json(nap(&sandbox, "dream"));
    for (id, advice) in expected {
        let row = rows.as_array().unwrap().iter().find(|row| row["id"] == id).unwrap();
        assert_eq!(row["advice"], advice, "{row}");
    }
}

#[test]
fn archiving_is_all_or_nothing_and_can_be_undone() {
    let sandbox = Sandbox::new();
    let id = save(&sandbox, "work");
    let path = format!(".octet/notes/{id}.md");
    let edited = sandbox.read(&path).replacen("kind:", "mine: kept\nkind:", 1);
    sandbox.write(&path, &edited);
    for unknown in ["00000000", "../../escape"] {
        assert_eq!(nap(&sandbox, &format!("archive {id} {unknown}")).output().code, 1);
    }
    assert!(text(&sandbox, "list").contains(&id));

    text(&sandbox, &format!("archive {id}"));
    assert!(!text(&sandbox, "list").contains(&id) && text(&sandbox, "list --all").contains(&id));
    text(&sandbox, &format!("restore {id}"));
    assert_eq!(sandbox.read(path), edited);
}
