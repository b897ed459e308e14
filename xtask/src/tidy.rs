//! Rules about the checkout itself.

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use octet_common::settings::catalog;
use serde_json::Value;
use toml_edit::DocumentMut;

use crate::build::{self, binary_packages, output_of, root};

/// A library may use only those before it.
const LAYERS: &[&str] = &[
    "common",
    "state",
    "pricing",
    "host",
    "cli",
    "rpc",
    "policy",
    "secrets",
    "search",
    "transcript",
    "limits",
    "session",
    "notes",
    "ledger",
    "replay",
];

fn read(path: impl AsRef<Path>) -> String {
    fs_err::read_to_string(root().join(path)).unwrap()
}

fn binaries() -> Vec<String> {
    binary_packages().unwrap()
}

/// What each binary and `octet` prints for `--describe`.
static PROGRAMS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let names = build::packages().unwrap();
    let mut cargo = build::cargo();
    // Asking for the examples selects the features of `cargo test`, whose build is then used again.
    cargo.args(["build", "--quiet", "--workspace", "--examples"]);
    output_of(cargo.args(names.iter().flat_map(|name| ["--bin", name]))).unwrap();
    let describe = |name: &String| {
        let mut program = Command::new(build::target_dir().join("debug").join(name));
        serde_json::from_str(&output_of(program.env_clear().arg("--describe")).unwrap()).unwrap()
    };
    names.iter().map(describe).collect()
});

fn name(described: &Value) -> &str {
    described["name"].as_str().unwrap()
}

fn commands(program: &Value) -> impl Iterator<Item = &Value> {
    program["commands"].as_array().unwrap().iter()
}

fn flags(command: &Value) -> impl Iterator<Item = &Value> {
    command["flags"].as_array().unwrap().iter().flat_map(|group| group.as_array().unwrap())
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    fs_err::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn dependencies_point_one_way() {
    let binaries = binaries();
    for folder in files_in("crates") {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let layer = LAYERS.iter().position(|library| *library == name);
        assert_ne!(layer.is_some(), binaries.contains(&name.to_owned()), "{name} is in no layer");
        let allowed = &LAYERS[..layer.unwrap_or(LAYERS.len())];
        let manifest: DocumentMut = read(folder.join("Cargo.toml")).parse().unwrap();
        for (used, _) in manifest["dependencies"].as_table().unwrap() {
            let library = used.strip_prefix("octet-");
            assert!(library.is_none_or(|library| allowed.contains(&library)), "{name} uses {used}");
            assert!(!binaries.contains(&used.to_owned()), "{name} uses {used}");
            let has_sqlite = matches!(library, Some("ledger" | "replay"));
            let may_have_it = ["replay", "usage-checkup"].contains(&name);
            assert!(!has_sqlite || may_have_it, "{name} would link SQLite through {used}");
        }
    }
}

#[test]
fn only_a_hosts_own_folders_and_the_switches_name_it() {
    const MAY_NAME_A_HOST: [&str; 5] = [
        "crates/host/src/lib.rs",
        "crates/host/src/host.rs",
        "crates/transcript/src/decoder.rs",
        // The Attic tool knows two hosts by name.
        "install/src/hosts/attic.rs",
        "install/src/hosts/mod.rs",
    ];
    let crates = files_in("crates").into_iter().chain([root().join("install")]);
    let sources = crates.flat_map(|folder| octet_tests::tree::files(&folder.join("src")));
    for (path, bytes) in sources {
        let text = String::from_utf8_lossy(&bytes);
        let product = text.split("#[cfg(test)]").next().unwrap();
        let is_exempt =
            path.ends_with("tests.rs") || MAY_NAME_A_HOST.iter().any(|it| path.ends_with(it));
        let folders = path.strip_prefix(root()).unwrap();
        for host in octet_host::Host::ALL {
            let is_its_own = folders.iter().any(|folder| folder == host.id());
            let names = [format!("Host::{host:?}"), format!("{}::", host.id())];
            let is_named = names.iter().any(|name| product.contains(name));
            assert!(!is_named || is_its_own || is_exempt, "{path:?} names {host}: ask its trait");
        }
    }
}

#[test]
fn each_binarys_page_has_every_command_and_flag() {
    for program in PROGRAMS.iter() {
        let pages = match name(program) {
            "octet" => vec!["octet", "install", "tune", "settings", "pulse-line"],
            "usage-checkup" => vec!["usage-checkup", "tune"],
            binary => vec![binary],
        };
        let text: String = pages.iter().map(|page| read(format!("docs/{page}.md"))).collect();
        let text = text.replace("`octet ", "`").replace("\noctet ", "\n`");
        for command in commands(program).filter(|command| command["is_hidden"] == false) {
            let flags = flags(command).map(|flag| format!("--{}", name(flag)));
            for word in flags.chain([name(command).to_owned()]) {
                assert!(text.contains(&format!("`{word}")), "docs/{}.md lacks {word}", pages[0]);
            }
        }
    }
}

#[test]
fn each_flag_that_an_allow_rule_admits_has_a_decision() {
    for program in PROGRAMS.iter() {
        for command in commands(program).filter(|command| command["is_preapproved"] == true) {
            let line = format!("{} {}", name(program), name(command));
            for flag in flags(command) {
                assert!(
                    flag["access"] != "undecided",
                    "a model can run `{line} --{}` unasked: declare the flag harmless() or needs_approval()",
                    name(flag)
                );
            }
            let operands = &command["operands"];
            assert!(
                operands["usage"] == "" || operands["access"] == "harmless",
                "a model can give `{line}` any operands unasked: they have to be harmless_operands()"
            );
        }
    }
}

#[test]
fn hooks_json_has_each_binary_and_no_other() {
    let mut registered = octet_tests::BINARIES.clone();
    let mut built = binaries();
    registered.sort();
    built.sort();
    assert_eq!(registered, built);
}

#[test]
fn the_marketplaces_plugin_installs_this_version() {
    let plugin: Value =
        serde_json::from_str(&read("packaging/plugin/.claude-plugin/plugin.json")).unwrap();
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_settings_page_has_every_setting_with_its_default() {
    let page = read("docs/settings.md");
    for spec in catalog::ALL {
        let row = format!("| `{}` | `{}` |", spec.key, spec.default);
        assert!(page.contains(&row), "docs/settings.md lacks {row}");
    }
}

#[test]
fn the_readme_lists_every_page_and_no_link_is_dead() {
    let readme = read("README.md");
    for page in files_in("docs") {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(readme.contains(&format!("(docs/{name})")), "README.md lacks {name}");
    }
    let pages = files_in("docs").into_iter().filter(|file| file.extension().unwrap() == "md");
    for page in pages.chain([root().join("README.md")]) {
        for link in read(&page).split("](").skip(1).filter(|link| !link.starts_with("http")) {
            let file = link.split([')', '#']).next().unwrap();
            // The archive has the manual, and none of the source.
            let is_packed = match page.ends_with("README.md") {
                true => file.starts_with("docs/") || ["", "LICENSE"].contains(&file),
                false => !file.contains('/') || file == "../README.md",
            };
            assert!(is_packed && page.with_file_name(file).exists(), "{page:?} links to {file}");
        }
    }
}
