//! The one place where git is started.
//!
//! A repository's settings can name programs, and a stranger may have written them: an archive can
//! hold a `.git` folder, and a clone a bare repository. So only commands that start no program are
//! allowed. `status`, `diff` and their plumbing are not among them, since they run filters.
//! [`uncommitted`] alone runs `status`, with every filter switched off.

use std::{
    env,
    ffi::OsString,
    io::Read,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

/// Each with the options that it must start with.
const ALLOWED: [&[&str]; 7] = [
    &["cat-file", "blob"],
    &["config"],
    &["hash-object", "--no-filters"],
    &["ls-tree"],
    &["rev-list"],
    &["rev-parse"],
    &["symbolic-ref"],
];

/// Settings can include a named pipe, on which git would wait for ever.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_OUTPUT: u64 = 128 << 20;

/// What git prints, if it is there and succeeds.
pub fn git(folder: &Path, args: &[&str]) -> Option<String> {
    let output = git_bytes(folder, args)?;
    Some(String::from_utf8_lossy(&output).trim_end().to_owned())
}

/// As [`git`], byte for byte.
pub fn git_bytes(folder: &Path, args: &[&str]) -> Option<Vec<u8>> {
    let is_allowed = ALLOWED.iter().any(|start| args.starts_with(start));
    assert!(is_allowed, "git {args:?} might start a program that the repository names");
    run(folder, args)
}

/// The lines of `git status --short`. `None` outside a repository.
pub fn uncommitted(folder: &Path) -> Option<Vec<String>> {
    let keys = git(folder, &["config", "--name-only", "--list"])?;
    let mut settings = Vec::new();
    for (filter, _) in
        keys.lines().filter(|key| key.starts_with("filter.")).filter_map(|key| key.rsplit_once('.'))
    {
        // `-c` cannot name it, so it cannot be switched off.
        if filter.contains(['=', char::REPLACEMENT_CHARACTER, '\r']) {
            return None;
        }
        settings
            .extend(["clean=", "process=", "required=false"].map(|off| format!("{filter}.{off}")));
    }
    let mut args = Vec::from_iter(settings.iter().flat_map(|setting| ["-c", setting]));
    // Writing the index would run a hook, and a submodule has filters of its own.
    args.extend([
        "--no-optional-locks",
        "status",
        "--porcelain",
        "--ignore-submodules=all",
        "--no-renames",
    ]);
    Some(String::from_utf8_lossy(&run(folder, &args)?).lines().map(str::to_owned).collect())
}

fn run(folder: &Path, args: &[&str]) -> Option<Vec<u8>> {
    let (program, path) = find_git()?;
    let mut command = Command::new(program);
    command.args(["--no-pager", "--literal-pathspecs"]);
    command.args(["-c", "core.fsmonitor=", "-c", "safe.bareRepository=explicit"]).args(args);
    // To fetch a missing object, git runs the remote's helper. A git too old for the first
    // variable is stopped by the second, which allows no protocol.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    command.env("PATH", path).current_dir(folder);
    output_in_time(command)
}

/// Git, and a `PATH` for it. A relative or empty entry would find programs in the project.
fn find_git() -> Option<(PathBuf, OsString)> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let folders: Vec<_> = env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    let name = format!("git{}", env::consts::EXE_SUFFIX);
    let program = folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file())?;
    Some((program, env::join_paths(folders).ok()?))
}

fn output_in_time(mut command: Command) -> Option<Vec<u8>> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let mut stdout = child.stdout.take()?.take(MAX_OUTPUT);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut output = Vec::new();
        let _ = sender.send(stdout.read_to_end(&mut output).map(|_| output));
    });
    let output = receiver.recv_timeout(PATIENCE);
    if output.is_err() {
        let _ = child.kill();
    }
    let has_succeeded = child.wait().ok()?.success();
    output.ok()?.ok().filter(|_| has_succeeded)
}
