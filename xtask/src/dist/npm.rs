//! The npm packages: a launcher, and the programs of each platform as its optional dependencies.

use std::path::Path;

use anyhow::Result;
use octet_common::env;
use serde_json::{Value, json};

use super::{Release, VERSION, read, tarball::Tarball};
use crate::platform::{self, Platform};

const NAME: &str = "octet-hooks";

fn name_for(platform: Platform) -> String {
    format!("{NAME}-{}-{}", platform.os, platform.cpu)
}

pub fn pack_launcher(folder: &Path) -> Result<()> {
    let platforms = platform::ALL.map(|platform| (name_for(platform), VERSION));
    let manifest = json!({
        "name": NAME,
        "description": "Keeps Claude Code and Codex sessions cheap, and shows what has used your limits",
        "bin": {"octet": "octet.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": Value::from_iter(platforms),
    });
    let mut package = Tarball::default();
    package.add_program("octet.js", read("packaging/octet.js")?);
    package.add("README.md", read("README.md")?);
    finish(package, manifest, folder)
}

pub fn pack_programs(release: &Release, folder: &Path) -> Result<()> {
    let Platform { os, triple, .. } = release.platform;
    let manifest = json!({
        "name": name_for(release.platform),
        "description": format!("Octet's programs for {triple}. Install {NAME}, which picks the right ones"),
        "os": [os],
        "cpu": release.platform.cpus(),
        "preferUnplugged": true,
    });
    let mut package = Tarball::default();
    for (name, bytes) in &release.programs {
        package.add_program(&format!("bin/{name}"), bytes.clone());
    }
    package.add("THIRD-PARTY.txt", release.notices.clone());
    finish(package, manifest, folder)
}

fn finish(mut package: Tarball, mut manifest: Value, folder: &Path) -> Result<()> {
    manifest["version"] = VERSION.into();
    manifest["license"] = env!("CARGO_PKG_LICENSE").into();
    // Trusted publishing refuses a package that does not name the repository whose workflow publishes it.
    if let Some(url) = env("OCTET_REPOSITORY_URL") {
        manifest["repository"] = json!({"type": "git", "url": format!("git+{url}.git")});
    }
    package.add("package.json", format!("{manifest:#}\n"));
    package.add("LICENSE", read("LICENSE")?);
    let name = manifest["name"].as_str().unwrap_or_default();
    package.write("package", &folder.join(format!("{name}-{VERSION}.tgz")))
}
