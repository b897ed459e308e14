//! `BINARY on-event`: one event in, at most one reply out, and exit 0 whatever happens.

mod answered;
mod bare;
pub mod entry;
mod escape;
mod invocation;
mod relay;
pub mod served;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use octet_cli::{self as cli, Arguments, Flag};
use octet_common::{Home, settings::Settings};
use octet_host::{
    Host,
    hook::{Event, EventName, Reply},
};

use self::relay::{Errand, Relay};
pub use self::{escape::Allocator, invocation::Invocation};
use crate::{
    envelope::{self, Orders},
    error_log,
    session::Session,
};

/// The largest event that is read. The hosts' own limits keep real ones far smaller.
const MAX_EVENT_BYTES: u64 = 64 << 20;
/// Most events fit in this, and then the hook's other small values share its page.
const USUAL_EVENT_BYTES: usize = 1 << 10;

/// The flags that every `on-event` takes.
pub const FLAGS: &[Flag] = &[
    cli::HOST,
    Flag::path("home", "DIR", "Octet's home"),
    Flag::text("also", "A,B", "Stand in for these binaries' hooks too"),
];

pub struct Handler {
    flags: &'static [&'static [Flag]],
    on_event: fn(&Invocation) -> Result<Reply>,
}

impl Handler {
    pub const fn new(on_event: fn(&Invocation) -> Result<Reply>) -> Handler {
        Handler { flags: &[FLAGS], on_event }
    }

    /// For a hook with flags of its own. [`FLAGS`] has to be among them.
    pub const fn flags(self, flags: &'static [&'static [Flag]]) -> Handler {
        Handler { flags, ..self }
    }
}

impl cli::Hook for Handler {
    fn flags(&self) -> &'static [&'static [Flag]] {
        self.flags
    }

    fn serve(&self, binary: &'static str, home: Option<Home>, arguments: Result<Arguments>) {
        serve(binary, self, home, arguments);
    }

    fn is_started_bare(&self) -> bool {
        bare::is_started_bare(MAX_EVENT_BYTES)
    }
}

fn serve(
    binary: &'static str,
    handler: &Handler,
    home: Option<Home>,
    arguments: Result<Arguments>,
) {
    let home = home.or_else(|| Home::find().ok());
    escape::prepare(home.clone());
    // Read first, even if the hook is off: a host whose write fails shows the user an error.
    let input = cli::input::from_host(MAX_EVENT_BYTES, USUAL_EVENT_BYTES);
    let Some(home) = home else { return };
    if let Err(error) = input.and_then(|input| answer(binary, handler, &home, arguments?, &input)) {
        error_log::note(&home, &format!("{error:#}"));
    }
}

fn answer(
    binary: &'static str,
    handler: &Handler,
    home: &Home,
    arguments: Arguments,
    input: &[u8],
) -> Result<()> {
    let host = arguments.value("host")?.unwrap_or_default();
    let relay = Relay { home, host, input };
    match relay.errand(&arguments) {
        Some(Errand::Command(owner)) => return relay.pass_on(owner),
        Some(Errand::Letters) => {
            let reply = relay.gather(arguments.list("also").chain([binary]));
            return send(reply, host, EventName::Stop);
        }
        None => {}
    }
    let settings = Settings::load(home);
    let is_off = settings.is_off(binary);
    let parse = |input| Event::parse(input).or_else(|error| envelope::command(input).ok_or(error));
    if is_off && !parse(input).is_ok_and(|event| answered::is_only_for(binary, &event, host)) {
        return Ok(());
    }
    ensure!(input.len() as u64 <= MAX_EVENT_BYTES, "the event is larger than 64 MB");
    let repaired;
    let event = match parse(input) {
        Ok(event) => event,
        Err(_) => {
            repaired = octet_common::json::without_lone_surrogates(input);
            Event::parse(&repaired)?
        }
    };

    let session = Session::of_event(home, &settings, host, &event);
    let hook = Invocation { event, session, binary, arguments };
    let mut reply = if is_off { hook.say_it_is_off() } else { (handler.on_event)(&hook)? };
    for problem in hook.settings.problems() {
        if !hook.event.is_subagent() && hook.is_news(&problem) {
            reply = reply.and_tell(&format!("Octet: {problem}"));
        }
    }
    if hook.is_from_the_mod() {
        return cli::print_json(&Orders::from(reply));
    }
    send(reply, host, hook.event.name)
}

fn send(reply: Reply, host: Host, event: EventName) -> Result<()> {
    if let Some(json) = reply.render(host, event)? {
        io::stdout().write_all(json.as_bytes())?;
    }
    Ok(())
}
