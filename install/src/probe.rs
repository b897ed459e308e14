//! Running another program, which may hang, for a bounded time.

use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use octet_common::text::gist;

pub struct Outcome {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// What it printed, as one short line.
    pub fn gist(&self) -> String {
        gist(&format!("{} {}", self.stderr, self.stdout), 300)
    }
}

const HOSTS_PATIENCE: u64 = 30;

/// A host's command, as PATH has it.
pub struct HostProgram {
    pub name: &'static str,
    pub path: PathBuf,
    pub environment: &'static [(&'static str, &'static str)],
}

impl HostProgram {
    pub fn ask(&self, args: &[&str], input: &str, awaited: Option<&str>) -> Result<Outcome> {
        let mut command = Command::new(&self.path);
        command.args(args).envs(self.environment.iter().copied());
        run(command, input, awaited, HOSTS_PATIENCE)
            .with_context(|| format!("{} {}", self.name, args.join(" ")))
    }
}

/// A server would stop at the end of its input, so that stays open until it has said `awaited`.
pub fn run(
    mut command: Command,
    input: &str,
    awaited: Option<&str>,
    seconds: u64,
) -> Result<Outcome> {
    // Files, since a child that the program leaves behind would hold a pipe open.
    let (stdout, stderr) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
    command.stdin(Stdio::piped()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
    let mut child =
        command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let mut pipe = child.stdin.take();
    // It need not read its input.
    let _ = pipe.as_mut().map(|pipe| pipe.write_all(input.as_bytes()));
    let text = |file: &tempfile::NamedTempFile| {
        String::from_utf8_lossy(&fs_err::read(file.path()).unwrap_or_default()).into_owned()
    };
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        pipe.take_if(|_| awaited.is_none_or(|it| text(&stdout).contains(it)));
        if let Some(status) = child.try_wait()? {
            return Ok(Outcome {
                succeeded: status.success(),
                stdout: text(&stdout),
                stderr: text(&stderr),
            });
        }
        if Instant::now() > deadline {
            child.kill().and_then(|()| child.wait())?;
            bail!("it did not end within {seconds} seconds");
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}
