//! `octet-setup config`: shows, sets and resets what is in `config.json`.

mod edit;
mod key;
mod show;

use anyhow::Result;
use lexopt::{
    Arg::{Long, Value},
    Parser, ValueExt,
};
use octet_common::{Home, cli, settings::Spec};

use self::key::Key;
pub use self::show::problems;

pub fn switch(home: &Home, spec: &'static Spec, on: bool) -> Result<()> {
    edit::store(home, &Key::Setting(spec), &on.into())
}

pub fn run(home: &Home, mut args: Parser) -> Result<()> {
    let (mut words, mut json, mut all) = (Vec::new(), false, false);
    while let Some(arg) = args.next()? {
        match arg {
            Long("json") => json = true,
            Long("all") => all = true,
            Value(word) => words.push(word.string()?),
            _ => return Err(arg.unexpected().into()),
        }
        // A value may start with a dash.
        if words.len() == 2 && words[0] == "set" {
            words.extend(args.value().ok().map(ValueExt::string).transpose()?);
        }
    }
    match (&words.iter().map(String::as_str).collect::<Vec<_>>()[..], json, all) {
        ([], _, false) => show::all(home, json),
        (["get", key], _, false) => show::one(home, &key.parse()?, json),
        (["set", key, value], false, false) => edit::set(home, &key.parse::<Key>()?, value),
        (["reset", key], false, false) => edit::reset(home, &key.parse()?),
        (["reset"], false, true) => edit::reset_all(home),
        _ => Err(cli::usage("config takes get KEY, set KEY VALUE, reset KEY or reset --all")),
    }
}
