//! The other programs that a binary may start.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};

/// How many threads can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// Where a shell would find a program.
pub fn on_path(name: &str) -> Option<PathBuf> {
    // On Windows, npm installs a command as a .cmd file.
    let endings: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
    let within = |folder: &PathBuf| {
        endings.iter().map(|it| folder.join(name).with_extension(it)).find(|file| file.is_file())
    };
    search_path().iter().find_map(within)
}

/// Starts a command that the host does not wait for. Its output must already go elsewhere.
pub fn detach(command: &mut Command) -> Result<()> {
    set_apart(command);
    let child = command.stdin(Stdio::null()).spawn();
    child.map(drop).with_context(|| format!("cannot start {:?}", command.get_program()))
}

/// In a group of its own, or a host that ends the hook's group would end it too.
#[cfg(unix)]
fn set_apart(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// A child also inherits the hook's own pipes there, and the host would wait until it has closed them.
#[cfg(windows)]
#[allow(unsafe_code)]
fn set_apart(command: &mut Command) {
    use std::{
        io,
        os::windows::{io::AsRawHandle, process::CommandExt},
    };

    use windows_sys::Win32::{
        Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
        System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW},
    };

    for handle in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: it only changes a flag, and fails harmlessly on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}
