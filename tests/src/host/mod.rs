//! The real hosts, each in a sandbox and wired to a scripted model.

mod app_server;
mod claude;
mod codex;
mod json_file;
mod snapshot;
mod window;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use app_server::AppServer;
pub use claude::Claude;
pub use codex::{Codex, ListedHook};
pub use window::Window;

use crate::sandbox::{inherited_config, system_path};
use crate::wait::{PATIENCE, poll};
use crate::{Model, Output, Run, Sandbox};

/// What both hosts can do. A test that is generic over this runs on either.
pub trait Host: Sized {
    /// The host's name on Octet's command lines: `claude` or `codex`.
    const NAME: &str;

    /// Starts a model and sets the host up in the sandbox, past its first-run questions.
    fn new(sandbox: &Sandbox) -> Self;

    fn model(&self) -> &Model;

    /// The host's executable, with the environment that ties it to the sandbox and the model.
    fn command(&self) -> Command;

    /// Sets a variable for every later run and window.
    fn set_env(&mut self, name: &str, value: &str);

    /// Registers a shell command as a hook, after any that are there.
    fn add_hook(&self, event: &str, command: &str);

    /// Does what a user must do before new hooks run, which on Claude Code is nothing.
    fn trust_hooks(&self);

    /// Switches Octet's mod off, on a host that has mods.
    fn disable_mod(&self) {}

    /// Makes the account a subscription, which has usage limits.
    fn subscribe(&mut self) {}

    /// What the user types to call a skill.
    fn skill(name: &str) -> String {
        format!("{}{name}", if Self::NAME == "claude" { '/' } else { '$' })
    }

    /// Lets the model run this very command without a prompt, as Codex's sandbox does anyway.
    fn allow_command(&self, _command: &str) {}

    /// A new sandbox with this host in it, and Octet installed with these options and trusted.
    #[track_caller]
    fn with_octet(options: &[&str]) -> (Sandbox, Self) {
        let sandbox = Sandbox::new();
        let host = Self::new(&sandbox);
        sandbox.install(options).success();
        host.trust_hooks();
        (sandbox, host)
    }

    fn put_on_path(&mut self, folder: &Path) {
        let command = self.command();
        let path = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH"));
        let folders = [folder.to_owned()].into_iter().chain(env::split_paths(path.unwrap()));
        self.set_env("PATH", env::join_paths(folders).unwrap().to_str().unwrap());
    }

    /// One headless turn in a new session, with more arguments for the host.
    fn ask_with(&self, args: &[&str], prompt: &str) -> Turn;

    /// One more headless turn in an earlier session.
    fn resume(&self, session_id: &str, prompt: &str) -> Turn;

    /// Opens the host in a terminal this many columns wide, and waits until it takes input.
    fn open_with(&self, args: &[&str], width: u16) -> Window<'_>;

    /// The transcripts of all sessions, without their subagents', the last written last.
    fn transcripts(&self) -> Vec<PathBuf>;

    /// One headless turn in a new session, which must succeed.
    #[track_caller]
    fn ask(&self, prompt: &str) -> Turn {
        self.ask_with(&[], prompt).success()
    }

    #[track_caller]
    fn open(&self) -> Window<'_> {
        self.open_with(&[], Window::WIDTH)
    }

    /// Another program in the host's environment, for one that starts the host itself.
    fn command_for(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let (host, mut command) = (self.command(), Command::new(program));
        command.env_clear().envs(host.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(host.get_current_dir().unwrap());
        command
    }

    fn run_beside(&self, program: &Path) -> Run {
        Run::new(self.command_for(program))
    }

    /// Any other use of the host's command line.
    fn run(&self, args: &[&str]) -> Run {
        Run::new(self.command()).args(args)
    }

    /// Waits for a transcript that has `text`. Claude Code writes a row after it has shown it.
    #[track_caller]
    fn transcript_with(&self, text: &str) -> PathBuf {
        let has = |path: &PathBuf| fs_err::read_to_string(path).is_ok_and(|log| log.contains(text));
        let found = poll(PATIENCE, || self.transcripts().into_iter().rfind(has));
        found.unwrap_or_else(|| panic!("waited for a transcript with {text:?}"))
    }

    #[track_caller]
    fn transcript(&self, session_id: &str) -> PathBuf {
        let all = self.transcripts();
        let named = |path: &&PathBuf| path.to_string_lossy().contains(session_id);
        match all.iter().rfind(named) {
            Some(path) => path.clone(),
            None => panic!("no transcript of {session_id} among {all:?}"),
        }
    }
}

/// Makes two tests, `name::claude` and `name::codex`, of each `fn name<H: Host>()`.
#[macro_export]
macro_rules! on_both_hosts {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn claude() {
                super::$name::<$crate::Claude>();
            }

            #[test]
            fn codex() {
                super::$name::<$crate::Codex>();
            }
        }
    )+};
}

/// The outcome of a headless turn.
#[derive(Debug)]
pub struct Turn {
    pub session_id: String,
    /// The final answer, or nothing if there was none.
    pub answer: String,
    pub output: Output,
}

impl Turn {
    /// Fails the test unless the host exited with 0.
    #[track_caller]
    pub fn success(self) -> Self {
        Self { output: self.output.success(), ..self }
    }
}

/// A host's command. Whatever it starts finds this same host, and tmux, on its PATH.
fn host_command(sandbox: &Sandbox, program: &Path) -> Command {
    if let Some(found) = inherited_config(sandbox.home().parent().unwrap()) {
        panic!("the host would load {found:?}: point TMPDIR at a folder that is not below it");
    }
    let tmux = env::var_os("OCTET_TEST_TMUX").map(PathBuf::from);
    let mut path = vec![program.parent().unwrap().to_owned()];
    path.extend(env::split_paths(&system_path()));
    path.extend(tmux.map(|tmux| tmux.parent().unwrap().to_owned()));
    let mut command = sandbox.command(program);
    command.env("PATH", env::join_paths(path).unwrap());
    if cfg!(unix) {
        command.env("SHELL", "/bin/bash").env("XDG_RUNTIME_DIR", sandbox.temp());
    }
    command
}

/// The `.jsonl` files exactly `depth` folders below `folder`, the last written last.
fn logs_below(folder: PathBuf, depth: usize) -> Vec<PathBuf> {
    let mut paths = vec![folder];
    for _ in 0..=depth {
        let entries = paths.iter().flat_map(fs_err::read_dir).flatten();
        paths = entries.map(|entry| entry.unwrap().path()).collect();
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort_by_cached_key(|path| fs_err::metadata(path).unwrap().modified().unwrap());
    paths
}
