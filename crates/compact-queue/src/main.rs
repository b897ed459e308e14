//! `compact-queue`: the session compacts itself after the answer.
//!
//! The model ([`mcp`]), the user ([`commands`]), the idle [`offer`] and the [`auto`] rule each put a
//! request on a [`subject::Subject`]. The Stop hook ([`on_event`]) makes it due, and a [`route`] carries
//! it out. Every change of its state goes through the [`machine`].

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod auto;
mod commands;
mod log;
mod machine;
mod mcp;
mod notify;
mod offer;
mod on_event;
mod route;
mod subject;
mod words;

use anyhow::Result;
use lexopt::{
    Arg::{Long, Value},
    Parser, ValueExt,
};
use octet_common::{Home, Tokens, cli, hook::Handler, settings::Settings};
use octet_session::{
    Selector,
    compaction::{Asker, WhenIdle},
};

use crate::{commands::Wish, subject::Subject};

const NAME: &str = "compact-queue";

octet_common::entry!(cli::Program {
    name: NAME,
    help: include_str!("help.txt"),
    failure: 1,
    hook: Some(Handler { options: &[], on_event: on_event::run }),
    run,
});

fn run(home: Home, mut args: Parser) -> Result<u8> {
    let (mut command, mut wish) = (None, Wish::default());
    let (mut selector, mut json) = (Selector::default(), false);
    while let Some(arg) = args.next()? {
        match arg {
            Value(name) if command.is_none() => command = Some(name.string()?),
            Long("focus") => wish.focus = Some(args.value()?.string()?),
            Long("min-context-tokens") => {
                wish.min_tokens = Some(cli::value::<Tokens>(&mut args, "--min-context-tokens")?.0);
            }
            Long("json") => json = true,
            Long(name) => selector.take(name.to_owned(), &mut args)?,
            _ => return Err(arg.unexpected().into()),
        }
    }
    let settings = Settings::load(&home);
    let subject = || Subject::select(&home, &settings, &selector);
    let done = |()| cli::SUCCESS;
    let answer = match command.as_deref().unwrap_or("status") {
        "queue" => commands::queue(&subject()?, wish, Asker::User)?,
        "cancel" => commands::cancel(&subject()?)?,
        "status" => commands::status(&subject()?)?,
        "now" => commands::now(&subject()?, wish)?,
        "always" => commands::choose(&subject()?, WhenIdle::Always)?,
        "mute" => commands::choose(&subject()?, WhenIdle::Mute)?,
        "ask" => commands::choose(&subject()?, WhenIdle::Ask)?,
        "log" => log::run(&home, &settings, &selector)?,
        "mcp" => return mcp::serve(&home).map(done),
        // The rest is for the mod, the sidecar and the hook.
        "step" => return route::the_mod::step(&home, &settings).map(done),
        job @ ("deliver" | "relay" | "watch") => return route::work(job, &subject()?).map(done),
        other => return Err(cli::usage(format!("there is no command {other:?}"))),
    };
    if json { cli::print_json(&answer.json) } else { cli::print(&answer.text) }?;
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}
