//! How Octet is installed in each host. Each has a folder here, behind [`Integration`].

mod attic;
mod claude;
mod codex;
mod integration;

use octet_host::Host;

pub use self::{
    attic::attics_folders,
    codex::served::{served_binary, served_handler},
    integration::{Integration, StatusLine, Visit, Wanted, Wish},
};

pub fn of(host: Host) -> &'static dyn Integration {
    match host {
        Host::Claude => &claude::Claude,
        Host::Codex => &codex::Codex,
    }
}
