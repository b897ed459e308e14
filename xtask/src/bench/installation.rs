//! Freshly copied programs in a throwaway home.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use octet_tests::{Sandbox, usual_paths};

pub struct Installation {
    pub sandbox: Sandbox,
}

impl Installation {
    /// Installs a folder of Octet's programs. Its rivals go beside them, so that all are found and
    /// loaded in the same way.
    pub fn new(programs: &Path, rivals: &[&Path]) -> Result<Self> {
        let sandbox = Sandbox::new();
        usual_paths::install(&sandbox, programs);
        let bin = sandbox.octet_home().join("bin");
        for rival in rivals {
            fs_err::copy(rival, bin.join(rival.file_name().context("a program has a name")?))?;
        }
        #[cfg(target_os = "linux")]
        evict(&bin)?;
        Ok(Self { sandbox })
    }

    /// An installed program's name and its arguments, with spaces between.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = self.sandbox.command(self.sandbox.bin(words.next().unwrap_or_default()));
        command.args(words);
        command
    }

    /// The same command under the usage probe.
    pub fn under(&self, probe: &Path, command: &Command) -> Command {
        let mut probe = self.sandbox.command(probe);
        probe.arg(command.get_program()).args(command.get_args());
        probe
    }
}

/// Has the programs read from disk afresh, as after a restart. One that was just written starts
/// faster or slower, by up to a third, with the size of the pieces that it was written in.
#[cfg(target_os = "linux")]
fn evict(folder: &Path) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let file = std::fs::File::open(entry?.path())?;
        file.sync_all()?;
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
    }
    Ok(())
}
