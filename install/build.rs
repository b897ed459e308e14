//! Without a manifest, Windows asks for an administrator before it runs a program with "setup" in its name.

use embed_manifest::{embed_manifest, new_manifest};

fn main() {
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        embed_manifest(new_manifest("Octet")).expect("the manifest can be written");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
