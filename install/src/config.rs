//! `octet config`: shows, sets and resets what is in `config.json`.

mod edit;
mod key;
mod show;

use anyhow::Result;
use octet_common::{Home, settings::Spec};

use self::key::Key;
pub use self::show::problems;

pub fn switch(home: &Home, spec: &'static Spec, on: bool) -> Result<()> {
    edit::store(home, &Key::Setting(spec), &on.into())
}

/// No key means all of them.
pub enum Request {
    Show { key: Option<Key>, json: bool },
    Set { key: Key, value: String },
    Reset { key: Option<Key> },
}

pub fn run(home: &Home, request: Request) -> Result<()> {
    match request {
        Request::Show { key: None, json } => show::all(home, json),
        Request::Show { key: Some(key), json } => show::one(home, &key, json),
        Request::Set { key, value } => edit::set(home, &key, &value),
        Request::Reset { key: Some(key) } => edit::reset(home, &key),
        Request::Reset { key: None } => edit::reset_all(home),
    }
}
