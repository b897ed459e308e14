//! `cache-age-gate`: stops a costly prompt on a cold cache.
//!
//! A [`rule::Rule`] judges a session's gauge. The hook ([`on_event`]) makes a [`stop`] once per break,
//! and on the next prompt works out what the user meant by it ([`going_on`]).

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod going_on;
mod memory;
mod on_event;
mod rule;
mod status;
mod stop;

use anyhow::Result;
use lexopt::{
    Arg::{Long, Value},
    Parser,
};
use octet_common::{Home, cli, hook::Handler};
use octet_session::Selector;

const NAME: &str = "cache-age-gate";

octet_common::entry!(cli::Program {
    name: NAME,
    help: include_str!("help.txt"),
    failure: 3,
    hook: Some(Handler { options: &[], on_event: on_event::run }),
    run,
});

fn run(home: Home, mut args: Parser) -> Result<u8> {
    let (mut selector, mut json) = (Selector::default(), false);
    while let Some(arg) = args.next()? {
        match arg {
            Value(command) if command == "status" => {}
            Long("json") => json = true,
            Long(name) => selector.take(name.to_owned(), &mut args)?,
            _ => return Err(arg.unexpected().into()),
        }
    }
    status::run(&home, &selector, json)
}
