//! The programs that `cargo xtask test` builds and fetches, and names in the environment.

use std::collections::BTreeSet;
use std::env::{self, consts::EXE_SUFFIX};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;
use time::{Duration, OffsetDateTime, format_description::well_known::Rfc3339};

use crate::{Output, Sandbox};

/// Each binary that has a hook, in the order of hooks.json.
pub static BINARIES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    static MANIFEST: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(include_str!("../../hooks.json")).unwrap());
    let rows = MANIFEST["hooks"].as_array().unwrap().iter();
    let mut seen = BTreeSet::new();
    rows.map(|row| row["binary"].as_str().unwrap()).filter(|name| seen.insert(*name)).collect()
});

impl Sandbox {
    /// Runs `octet install` from the release build. Set the hosts up first, so it finds them.
    #[track_caller]
    pub fn install(&self, args: &[&str]) -> Output {
        self.run(release_bin("octet"), ["install"]).args(args).output()
    }

    /// Changes a setting with the installed `octet`.
    #[track_caller]
    pub fn configure(&self, key: &str, value: &str) {
        self.run(self.bin("octet"), ["config", "set", key, value]).output().success();
    }

    /// Makes all that a transcript records this much older, as a break would.
    #[track_caller]
    pub fn age(&self, transcript: &Path, minutes: i64) {
        let key = "\"timestamp\":\"";
        let text = self.read(transcript);
        let mut parts = text.split(key);
        let mut aged = parts.next().unwrap().to_owned();
        for (time, rest) in parts.map(|part| part.split_at(24)) {
            let time = OffsetDateTime::parse(time, &Rfc3339).unwrap() - Duration::minutes(minutes);
            // The length has to stay: the host may be holding an offset into the file.
            aged += &format!("{key}{}{rest}", crate::fixture::stamp(time));
        }
        let mut file = fs_err::OpenOptions::new().write(true).open(transcript).unwrap();
        file.write_all(aged.as_bytes()).unwrap();
    }

    /// All that the hooks have recorded, oldest first.
    #[track_caller]
    pub fn journal(&self) -> Vec<Value> {
        let months = fs_err::read_dir(self.octet_home().join("journal")).into_iter().flatten();
        let months: BTreeSet<_> = months.map(|month| month.unwrap().path()).collect();
        let text: String = months.iter().map(|month| self.read(month)).collect();
        serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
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
pub fn provided(variable: &str) -> PathBuf {
    match env::var_os(variable) {
        Some(path) => path.into(),
        None => panic!("{variable} is not set: run this test with `cargo xtask test --hosts`"),
    }
}
