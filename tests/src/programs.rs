//! The programs that `cargo xtask test` builds and fetches, and names in the environment.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::PathBuf;

use crate::{Output, Sandbox};

impl Sandbox {
    /// Runs `octet-setup install` from the release build. Set the hosts up first, so it finds them.
    #[track_caller]
    pub fn install(&self, args: &[&str]) -> Output {
        self.run(release_bin("octet-setup"), ["install"]).args(args).output()
    }

    /// Where [`Sandbox::install`] puts a binary.
    pub fn bin(&self, name: &str) -> PathBuf {
        self.octet_home().join("bin").join(format!("{name}{EXE_SUFFIX}"))
    }
}

/// A binary of the release build, where it was built.
#[track_caller]
pub fn release_bin(name: &str) -> PathBuf {
    provided("OCTET_TEST_RELEASE").join(format!("{name}{EXE_SUFFIX}"))
}

/// There is no fallback to PATH, which would find the developer's own hosts.
#[track_caller]
pub(crate) fn provided(variable: &str) -> PathBuf {
    match env::var_os(variable) {
        Some(path) => path.into(),
        None => panic!("{variable} is not set: run this test with `cargo xtask test --hosts`"),
    }
}
