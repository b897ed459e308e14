//! The licences of all that is linked into the programs.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use serde_json::Value;

use crate::build::{self, output_of};

const GLIBC: &str = "\
These programs are statically linked with the GNU C Library, which is under the GNU Lesser General Public License,
version 2.1 or later. The licence and its source are at https://www.gnu.org/software/libc/. To link them with
another version, build Octet's source with `cargo xtask build`.

";

/// The licence files of the crates that are linked in, each text once.
pub fn text(triple: &str) -> Result<String> {
    let mut tree = build::cargo();
    tree.args([
        "tree",
        "--locked",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
        "--target",
        triple,
    ]);
    tree.args(build::packages()?.iter().flat_map(|package| ["--package", package]));
    let linked = output_of(&mut tree)?;
    let metadata: Value = serde_json::from_str(&output_of(build::cargo().args([
        "metadata",
        "--locked",
        "--format-version",
        "1",
        "--filter-platform",
        triple,
    ]))?)?;
    let (mut list, mut texts) = (String::new(), BTreeMap::<String, Vec<String>>::new());
    for package in
        metadata["packages"].as_array().into_iter().flatten().filter(|it| !it["source"].is_null())
    {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if !linked.lines().any(|line| line.trim_end_matches(" (*)") == name) {
            continue;
        }
        list += &format!("{name}: {}\n", field("license"));
        for entry in fs_err::read_dir(Path::new(field("manifest_path")).with_file_name(""))? {
            let path = entry?.path();
            let file = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if path.is_file()
                && ["LICEN", "COPYING", "NOTICE"].iter().any(|it| file.starts_with(it))
            {
                texts
                    .entry(fs_err::read_to_string(&path)?.trim().into())
                    .or_default()
                    .push(name.clone());
            }
        }
    }
    let texts =
        texts.iter().map(|(text, names)| format!("\n======== {}\n\n{text}\n", names.join(", ")));
    let glibc = if triple.ends_with("linux-gnu") { GLIBC } else { "" };
    Ok(format!(
        "{glibc}Octet's programs contain Rust's standard library (MIT OR Apache-2.0) and these crates:\n\n{list}{}",
        texts.collect::<String>()
    ))
}
