//! `octet config`: shows, sets and resets what is in `config.json`.

mod edit;
mod key;
mod show;

use anyhow::Result;
use octet_cli::{self as cli, Format};
use octet_common::{
    Home,
    settings::{Spec, catalog},
};

use self::key::Key;
pub use self::show::problems;

pub fn store(home: &Home, spec: &'static Spec, value: impl Into<serde_json::Value>) -> Result<()> {
    edit::store(home, &Key::Setting(spec), &value.into())
}

/// `octet off` and `octet on`.
pub fn silence(home: &Home, is_off: bool) -> Result<()> {
    store(home, &catalog::OFF.spec, is_off)?;
    cli::print(match is_off {
        true => {
            "Octet's hooks are silent now, in open sessions too. Tuned settings stay until octet tune --undo. To go on: octet on"
        }
        false => "Octet's hooks are on.",
    })
}

/// No key means all of them.
pub enum Request {
    Show { key: Option<Key>, format: Format },
    Set { key: Key, value: String },
    Reset { key: Option<Key> },
}

pub fn run(home: &Home, request: Request) -> Result<()> {
    match request {
        Request::Show { key: None, format } => show::all(home, format),
        Request::Show { key: Some(key), format } => show::one(home, &key, format),
        Request::Set { key, value } => edit::set(home, &key, &value),
        Request::Reset { key: Some(key) } => edit::reset(home, &key),
        Request::Reset { key: None } => edit::reset_all(home),
    }
}
