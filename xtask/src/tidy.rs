//! Rules about the checkout itself.

use std::path::{Path, PathBuf};

use octet_common::{help, settings::catalog};
use toml_edit::DocumentMut;

use crate::build::{binary_packages, root};

/// A library may use only those before it.
const LAYERS: [&str; 7] =
    ["common", "pricing", "secrets", "search", "transcript", "session", "notes"];

fn read(path: impl AsRef<Path>) -> String {
    fs_err::read_to_string(root().join(path)).unwrap()
}

fn binaries() -> Vec<String> {
    binary_packages().unwrap()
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
        }
    }
}

#[test]
fn each_binarys_page_has_every_command_and_option_of_its_help() {
    let pages = binaries().into_iter().map(|name| (format!("crates/{name}/src/help.txt"), name));
    for (help, page) in pages.chain([("install/src/options.txt".into(), "install".into())]) {
        let (help, text) = (read(help), read(format!("docs/{page}.md")));
        for word in help::options(&help).union(&help::commands(&page, &help)) {
            assert!(text.contains(&format!("`{word}")), "docs/{page}.md lacks {word}");
        }
    }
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
