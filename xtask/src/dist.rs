//! `cargo xtask dist`: an archive that installs on a machine without Rust.

use std::{
    collections::{BTreeMap, BTreeSet},
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::build::{self, output_of};

const GLIBC: &str = "\
These programs are statically linked with the GNU C Library, which is under the GNU Lesser General Public License,
version 2.1 or later. The licence and its source are at https://www.gnu.org/software/libc/. To link them with
another version, build Octet's source with `cargo xtask build`.

";

pub fn run() -> Result<()> {
    println!("{}", pack(&build::release()?)?.display());
    Ok(())
}

pub fn pack(release: &Path) -> Result<PathBuf> {
    let (root, triple) = (build::root(), build::host_triple()?);
    let name = format!("octet-{}-{triple}", env!("CARGO_PKG_VERSION"));
    let mut programs = BTreeSet::new();
    let mut files = BTreeMap::new();
    for program in
        build::packages()?.into_iter().chain(["compact-queue-sidecar", "octet"].map(String::from))
    {
        let program = format!("{program}{EXE_SUFFIX}");
        files.insert(program.clone(), fs_err::read(release.join(&program))?);
        programs.insert(program);
    }
    let pages = fs_err::read_dir(root.join("docs"))?
        .map(|it| Ok(format!("docs/{}", it?.file_name().display())));
    for text in
        pages.chain(["README.md", "LICENSE"].map(|it| Ok(it.into()))).collect::<Result<Vec<_>>>()?
    {
        files.insert(text.clone(), fs_err::read(root.join(text))?);
    }
    files.insert("THIRD-PARTY.txt".into(), notices(&triple)?.into());
    files.insert(
        "SHA256SUMS".into(),
        files.iter().map(|(path, bytes)| checksum(path, bytes)).collect::<String>().into(),
    );

    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, bytes) in &files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(if programs.contains(path) { 0o755 } else { 0o644 });
        header.set_mtime(std::time::UNIX_EPOCH.elapsed()?.as_secs());
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, format!("{name}/{path}"), &bytes[..])?;
    }
    let (bytes, file) = (archive.into_inner()?.finish()?, format!("{name}.tar.gz"));
    let folder = build::target_dir().join("dist");
    fs_err::create_dir_all(&folder)?;
    fs_err::write(folder.join(format!("{file}.sha256")), checksum(&file, &bytes))?;
    fs_err::write(folder.join(&file), bytes)?;
    Ok(folder.join(file))
}

/// A line as `sha256sum -c` reads it.
fn checksum(path: &str, bytes: &[u8]) -> String {
    format!("{:x}  {path}\n", Sha256::digest(bytes))
}

/// The licence files of the crates that are linked in, each text once.
fn notices(triple: &str) -> Result<String> {
    let mut tree = build::cargo();
    tree.args(["tree", "--locked", "--edges", "normal,no-proc-macro", "--prefix", "none"]);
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
