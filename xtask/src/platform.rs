//! The systems that Octet is shipped for.

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Platform {
    pub triple: &'static str,
    /// As Node.js names them.
    pub os: &'static str,
    pub cpu: &'static str,
}

pub const LINUX_X64: Platform =
    Platform { triple: "x86_64-unknown-linux-gnu", os: "linux", cpu: "x64" };
pub const LINUX_ARM: Platform =
    Platform { triple: "aarch64-unknown-linux-gnu", os: "linux", cpu: "arm64" };
pub const WINDOWS: Platform = Platform { triple: "x86_64-pc-windows-gnu", os: "win32", cpu: "x64" };

pub const ALL: [Platform; 5] = [
    LINUX_X64,
    LINUX_ARM,
    Platform { triple: "x86_64-apple-darwin", os: "darwin", cpu: "x64" },
    Platform { triple: "aarch64-apple-darwin", os: "darwin", cpu: "arm64" },
    WINDOWS,
];

impl Platform {
    /// The one whose archive is for this machine, whichever C library this Rust uses.
    pub fn here() -> Result<Platform> {
        use std::env::consts::{ARCH, OS};
        let system = if OS == "macos" { "darwin" } else { OS };
        let found =
            ALL.into_iter().find(|it| it.triple.starts_with(ARCH) && it.triple.contains(system));
        found.with_context(|| {
            format!("Octet is not packed for {OS} on {ARCH}; use cargo xtask install")
        })
    }

    /// The processors that run its programs. Windows on ARM emulates x64.
    pub fn cpus(self) -> Vec<&'static str> {
        if self == WINDOWS { vec![self.cpu, "arm64"] } else { vec![self.cpu] }
    }

    pub fn program(self, name: &str) -> String {
        format!("{name}{}", if self == WINDOWS { ".exe" } else { "" })
    }
}
