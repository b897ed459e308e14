//! One run of a program, and what came of it.

use std::ffi::OsStr;
use std::fmt;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;

use crate::wait::poll;

/// A command being put together. Its stdin is empty unless [`Run::stdin`] fills it.
#[must_use = "nothing runs until `output` is called"]
pub struct Run {
    command: Command,
    stdin: Vec<u8>,
    timeout: Duration,
}

impl Run {
    pub(crate) fn new(command: Command) -> Self {
        Self { command, stdin: Vec::new(), timeout: Duration::from_secs(120) }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.stdin = bytes.as_ref().to_vec();
        self
    }

    /// How long the program may take before it is killed and the test fails: two minutes if unset.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Runs the program to its end, whatever its exit code.
    #[track_caller]
    pub fn output(mut self) -> Output {
        let program = self.command.get_program();
        let args: Vec<_> = self.command.get_args().collect();
        let command = format!("{program:?} {args:?}");
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = match self.command.spawn() {
            Ok(child) => child,
            Err(error) => panic!("cannot start {command}: {error}"),
        };
        let mut stdin = child.stdin.take().unwrap();
        // A program is free to exit without reading its input, so a failed write is no fault.
        thread::spawn(move || stdin.write_all(&self.stdin));
        let stdout = drain(child.stdout.take().unwrap());
        let stderr = drain(child.stderr.take().unwrap());

        let status = poll(self.timeout, || child.try_wait().unwrap());
        if status.is_none() {
            child.kill().unwrap();
        }
        let code = exit_code(child.wait().unwrap());
        let closed = poll(Duration::from_secs(10), || {
            (stdout.is_finished() && stderr.is_finished()).then_some(())
        });
        assert!(closed.is_some(), "{command} ended with {code}, but a child holds its output open");
        let (stdout, stderr) = (stdout.join().unwrap(), stderr.join().unwrap());
        let output = Output { code, stdout, stderr, command };
        assert!(status.is_some(), "still running after {:?}: {output}", self.timeout);
        output
    }
}

#[cfg(target_os = "linux")]
impl Run {
    /// As [`Run::output`] at half the cost, and with a cap on the heap. It is for a hook, which does
    /// nothing before it has its input, and says less than a pipe holds.
    #[track_caller]
    pub fn capped_output(mut self, heap_bytes: u64) -> Output {
        use rustix::event::{PollFd, PollFlags, poll};
        use rustix::process::{Pid, PidfdFlags, Resource, Rlimit, pidfd_open, prlimit};

        let command = format!("{:?} {:?}", self.command.get_program(), self.command.get_args());
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().unwrap();
        let (pid, cap) = (Pid::from_child(&child), Some(heap_bytes));
        let end = pidfd_open(pid, PidfdFlags::empty()).unwrap();
        prlimit(Some(pid), Resource::Data, Rlimit { current: cap, maximum: cap }).unwrap();
        drop(child.stdin.take().unwrap().write_all(&self.stdin));
        if poll(&mut [PollFd::new(&end, PollFlags::IN)], self.timeout.try_into().ok().as_ref())
            == Ok(0)
        {
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        Output { code: exit_code(output.status), stdout, stderr, command }
    }
}

fn drain(mut pipe: impl Read + Send + 'static) -> JoinHandle<String> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    })
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap()
}

/// What a program printed and how it ended. `{output}` shows all of it.
#[derive(Clone, Debug)]
pub struct Output {
    /// The exit code, or 128 plus the signal that ended the program.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Output {
    /// Fails the test unless the exit code is 0.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.code == 0, "expected success: {self}");
        self
    }

    /// What a hook told the user, if anything. Fails the test if it failed or said more than that.
    #[track_caller]
    pub fn hook_message(self) -> Option<String> {
        assert!(self.code == 0 && self.stderr.is_empty(), "{self}");
        let reply = (!self.stdout.is_empty()).then(|| self.json())?;
        assert_eq!(reply.as_object().unwrap().len(), 1, "{self}");
        Some(reply["systemMessage"].as_str().unwrap().to_owned())
    }

    /// Stdout as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON ({error}): {self}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, stdout, stderr, command } = self;
        write!(f, "{command} exited with {code}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
