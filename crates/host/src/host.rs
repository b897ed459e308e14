//! The programs that run our hooks. This is the one place that leads from a name to its folder.

use std::{fmt, ops::Deref, str::FromStr};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::{
    adapter::Adapter, claude::Claude, codex::Codex, control::Control, settings::rules::Rules,
};

/// From one line for each host come the enum, the lists, and the way to its folder's traits.
macro_rules! hosts {
    ($($(#[$attribute:meta])* $host:ident = $id:literal,)+) => {
        /// Code asks a host's [`Adapter`], and not which host it has.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Host {
            $($(#[$attribute])* #[serde(rename = $id)] $host),+
        }

        impl Host {
            pub const ALL: [Host; [$($id),+].len()] = [$(Host::$host),+];
            /// The names in flags and in JSON, which are also the hosts' commands.
            pub const IDS: [&str; Host::ALL.len()] = [$($id),+];

            fn adapter(self) -> &'static dyn Adapter {
                match self { $(Host::$host => &$host),+ }
            }

            pub(crate) fn rules(self) -> &'static dyn Rules {
                match self { $(Host::$host => &$host),+ }
            }

            pub fn control(self) -> &'static dyn Control {
                match self { $(Host::$host => &$host),+ }
            }
        }
    };
}

hosts! {
    /// The one that a hook answers to when it is given no `--host`.
    #[default]
    Claude = "claude",
    Codex = "codex",
}

impl Host {
    pub fn id(self) -> &'static str {
        Host::IDS[self as usize]
    }

    /// The hosts in which a session of this one can go on.
    pub fn others(self) -> impl Iterator<Item = Host> {
        Host::ALL.into_iter().filter(move |other| *other != self)
    }
}

impl Deref for Host {
    type Target = dyn Adapter;

    fn deref(&self) -> &Self::Target {
        self.adapter()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Host {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Host> {
        match Host::ALL.into_iter().find(|host| host.id().eq_ignore_ascii_case(text.trim())) {
            Some(host) => Ok(host),
            None => bail!("the host is {}", Host::IDS.join(" or ")),
        }
    }
}
