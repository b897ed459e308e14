//! `cargo xtask dist`: archives, [`npm`] packages and install scripts, for machines without Rust.

mod notices;
mod npm;
mod tarball;

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_cli::{Arguments, Flag};
use octet_common::env;

use self::tarball::{Tarball, checksum};
use crate::{
    build,
    cross::Toolchain,
    platform::{self, Platform},
};

pub const ABOUT: &str =
    "Pack this platform's archive, npm packages and install scripts into target/dist";
pub const FLAGS: &[Flag] = &[Flag::switch(
    "all",
    "Those of every platform. It needs Linux on x86-64, and the tools of cargo xtask cross",
)];

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One platform's build.
struct Release {
    platform: Platform,
    /// Each by its file's name.
    programs: Vec<(String, Vec<u8>)>,
    notices: String,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let toolchain = arguments.has("all").then(Toolchain::fetch).transpose()?;
    let folder = pack(&build::release()?)?;
    if let Some(toolchain) = toolchain {
        for platform in platform::ALL.into_iter().filter(|it| *it != platform::LINUX_X64) {
            pack_platform(platform, &toolchain.release(platform)?, &folder)?;
        }
    }
    println!("{}", folder.display());
    Ok(())
}

/// Packs this platform's build, with all that the platforms share. Returns the folder.
pub fn pack(built: &Path) -> Result<PathBuf> {
    let folder = build::target_dir().join("dist");
    fs_err::create_dir_all(&folder)?;
    pack_platform(Platform::here()?, built, &folder)?;
    npm::pack_launcher(&folder)?;
    for script in ["install.sh", "install.ps1"] {
        let text = String::from_utf8(read(&format!("packaging/{script}"))?)?;
        let url = env("OCTET_RELEASE_URL").unwrap_or_default();
        fs_err::write(
            folder.join(script),
            text.replace("@VERSION@", VERSION).replace("@URL@", &url),
        )?;
    }
    Ok(folder)
}

fn pack_platform(platform: Platform, built: &Path, folder: &Path) -> Result<()> {
    let mut programs = Vec::new();
    for name in build::programs()?.iter().map(|name| platform.program(name)) {
        let bytes = fs_err::read(built.join(&name))?;
        programs.push((name, bytes));
    }
    let release = Release { platform, programs, notices: notices::text(platform.triple)? };
    pack_archive(&release, folder)?;
    npm::pack_programs(&release, folder)
}

fn pack_archive(release: &Release, folder: &Path) -> Result<()> {
    let mut archive = Tarball::default();
    for (name, bytes) in &release.programs {
        archive.add_program(name, bytes.clone());
    }
    for entry in fs_err::read_dir(build::root().join("docs"))? {
        let page = format!("docs/{}", entry?.file_name().display());
        archive.add(&page, read(&page)?);
    }
    archive.add("README.md", read("README.md")?);
    archive.add("LICENSE", read("LICENSE")?);
    archive.add("THIRD-PARTY.txt", release.notices.clone());
    archive.add("SHA256SUMS", archive.checksums());

    let name = format!("octet-{VERSION}-{}", release.platform.triple);
    let file = format!("{name}.tar.gz");
    archive.write(&name, &folder.join(&file))?;
    let sum = checksum(&file, &fs_err::read(folder.join(&file))?);
    Ok(fs_err::write(folder.join(format!("{file}.sha256")), sum)?)
}

/// A file of the checkout.
fn read(path: &str) -> Result<Vec<u8>> {
    Ok(fs_err::read(build::root().join(path))?)
}
