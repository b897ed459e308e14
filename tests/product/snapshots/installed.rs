//! What `octet` says and writes, from an install to an uninstall.

use std::{collections::BTreeSet, path::Path};

use octet_tests::{
    fixture::{Log, sample},
    on_both_logs, tree,
};

use super::scene::Scene;

on_both_logs!(for_a_user, for_a_project);

/// The history, and what is made from it.
const NOT_THE_INSTALLERS: [&str; 5] = [
    ".claude/projects",
    ".codex/sessions",
    ".octet/state",
    ".octet/ledger.sqlite",
    ".octet/ledger.lock",
];

fn files(scene: &Scene) -> tree::Files {
    let home = scene.sandbox.home();
    let mut files = tree::files(&home);
    files.retain(|path, _| {
        let path = path.strip_prefix(&home).unwrap().to_string_lossy();
        !NOT_THE_INSTALLERS.iter().any(|start| path.starts_with(start))
    });
    files
}

fn is_skill(path: &Path) -> bool {
    path.ends_with("SKILL.md") || path.ends_with("agents/openai.yaml")
}

/// One of the mod's sources, with no more than the installer's stamp added.
fn is_copy(text: &[u8]) -> bool {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../install/mod");
    tree::files(&sources).values().any(|source| text.starts_with(source))
}

fn is_backup(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(".octet/backups"))
}

fn diff(old: &[u8], new: &[u8]) -> String {
    let [old, new] = [old, new].map(|bytes| str::from_utf8(bytes).unwrap());
    similar::TextDiff::from_lines(old, new).unified_diff().to_string()
}

/// Records a command, and each file that it has changed. Skills have a snapshot of their own.
fn run_and_record_changes(scene: &mut Scene, line: &str) {
    let before = files(scene);
    scene.heading(line);
    scene.run(line);
    let after = files(scene);
    let mut listing = String::new();
    for path in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let mut list = |what| listing += &format!("{what} {}\n", path.display());
        match after.get(path) {
            text if text == before.get(path) => {}
            None => list("removed"),
            Some(_) if is_skill(path) && !before.contains_key(path) => list("skill  "),
            Some(text) if is_copy(text) => list("copied "),
            Some(text) if is_backup(path) && before.values().any(|old| old == text) => {
                list("backup ")
            }
            Some(text) => match before.get(path) {
                Some(old) => scene.record_text(&format!("── {}", path.display()), &diff(old, text)),
                None => scene.record_file(path),
            },
        }
    }
    if !listing.is_empty() {
        scene.record_text("── Other files", &listing);
    }
}

fn record_skills(scene: &mut Scene, skills: &tree::Files) {
    for (path, text) in skills.iter().filter(|(path, _)| is_skill(path)) {
        scene.record_text(&format!("── {}", path.display()), &String::from_utf8_lossy(text));
    }
}

fn for_a_user<L: Log>() {
    let (mut scene, host) = (Scene::new(), L::HOST);
    sample::week(&scene.sandbox);
    run_and_record_changes(&mut scene, &format!("octet install --host {host}"));
    let installed = files(&scene);
    for line in [
        format!("octet install --host {host}"),
        format!("octet pulse status --host {host}"),
        format!("octet pulse enable --host {host}"),
        format!("octet tune --dry-run --host {host}"),
        format!("octet tune --yes --host {host}"),
        format!("octet tune --undo --host {host}"),
        format!("octet pulse disable --host {host}"),
        "octet uninstall".to_owned(),
    ] {
        run_and_record_changes(&mut scene, &line);
    }
    scene.assert_matches(&format!("installed-{host}-user"));

    record_skills(&mut scene, &installed);
    scene.assert_matches(&format!("skills-{host}-user"));
}

fn for_a_project<L: Log>() {
    let (mut scene, host) = (Scene::new(), L::HOST);
    run_and_record_changes(&mut scene, &format!("octet install --host {host} --scope project"));
    let installed = files(&scene);
    run_and_record_changes(&mut scene, "octet uninstall --scope project");
    scene.assert_matches(&format!("installed-{host}-project"));

    record_skills(&mut scene, &installed);
    scene.assert_matches(&format!("skills-{host}-project"));
}
