//! How many programs are connected to the daemon. It does not say that itself, so the system is asked.

use std::{process::Command, thread::sleep, time::Duration};

use octet_host::Host;

/// A hook's connection is over after this, and a window's is not.
const BRIEF: Duration = Duration::from_millis(150);

/// Only a change in the number means anything. `None` if the system does not tell.
pub fn clients(host: Host) -> Option<usize> {
    let address = crate::daemon_address(host)?;
    let count = || {
        let address = address.to_str()?;
        Some(sockets()?.lines().filter(|line| line.trim_end().ends_with(address)).count())
    };
    let first = count()?;
    sleep(BRIEF);
    Some(first.min(count()?))
}

/// A line for each local socket, which ends in its address if it is a server's end.
fn sockets() -> Option<String> {
    let table = if cfg!(target_os = "linux") {
        std::fs::read("/proc/net/unix").ok()?
    } else {
        Command::new("/usr/sbin/netstat").args(["-f", "unix"]).output().ok()?.stdout
    };
    Some(String::from_utf8_lossy(&table).into_owned())
}
