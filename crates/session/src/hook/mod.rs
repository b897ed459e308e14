//! `BINARY on-event`: one event in, at most one reply out, and exit 0 whatever happens.

mod answered;
mod bare;
pub mod entry;
mod escape;
mod relay;

use std::{
    fs::OpenOptions,
    io::{self, Write},
    str::FromStr,
};

use anyhow::{Result, ensure};
use octet_cli::{self as cli, Arguments, Flag};
use octet_common::{Home, Timestamp, files, settings::Settings, text};
use octet_host::{
    Host,
    hook::{Event, Reply},
};

pub use self::escape::Allocator;

/// The largest event that is read. The hosts' own limits keep real ones far smaller.
const MAX_EVENT_BYTES: u64 = 64 << 20;
const MAX_LOG_BYTES: u64 = 128 << 10;

/// The flags that every `on-event` takes.
pub const FLAGS: &[Flag] = &[
    cli::HOST,
    Flag::path("home", "DIR", "Octet's home"),
    Flag::text("also", "A,B", "Pass these binaries their slash commands"),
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
        bare::is_started_bare()
    }
}

/// All that a hook knows when it starts.
pub struct Invocation<'a> {
    pub event: Event<'a>,
    pub host: Host,
    pub home: &'a Home,
    pub settings: Settings,
    pub now: Timestamp,
    binary: &'static str,
    arguments: Arguments,
}

impl Invocation<'_> {
    /// The value given for one of [`Handler::flags`].
    pub fn option<T: FromStr<Err: Into<anyhow::Error>>>(&self, name: &str) -> Result<Option<T>> {
        self.arguments.value(name)
    }

    /// False where the host says that nobody is watching, as Claude Code does under `-p`.
    pub fn is_attended(&self) -> bool {
        self.host.is_attended()
    }

    /// Logs the failure of a step that the hook can do without.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| log(self.home, self.binary, &format!("{error:#}"))).ok()
    }
}

fn serve(
    binary: &'static str,
    handler: &Handler,
    home: Option<Home>,
    arguments: Result<Arguments>,
) {
    let home = home.or_else(|| Home::find().ok());
    escape::prepare(binary, home.clone());
    // Read first, even if the hook is off: a host whose write fails shows the user an error.
    let input = cli::input::from_host(MAX_EVENT_BYTES, 64 << 10);
    let Some(home) = home else { return };
    if let Err(error) = input.and_then(|input| answer(binary, handler, &home, arguments?, &input)) {
        log(&home, binary, &format!("{error:#}"));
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
    if let Some(owner) = relay::owner(&arguments, host, input) {
        return relay::pass_on(owner, home, host, input);
    }
    let settings = Settings::load(home);
    let is_off = settings.is_off(binary);
    if is_off && !Event::parse(input).is_ok_and(|event| answered::is_only_for(binary, &event, host))
    {
        return Ok(());
    }
    ensure!(input.len() as u64 <= MAX_EVENT_BYTES, "the event is larger than 64 MB");
    let repaired;
    let event = match Event::parse(input) {
        Ok(event) => event,
        Err(_) => {
            repaired = octet_common::json::without_lone_surrogates(input);
            Event::parse(&repaired)?
        }
    };

    let hook = Invocation { event, host, home, settings, now: Timestamp::now(), binary, arguments };
    let mut reply = if is_off { hook.say_it_is_off() } else { (handler.on_event)(&hook)? };
    for problem in hook.settings.problems() {
        if !hook.event.is_subagent() && is_news(&hook, &problem) {
            reply = reply.and_tell(&format!("Octet: {problem}"));
        }
    }
    if let Some(json) = reply.render(host, hook.event.name)? {
        io::stdout().write_all(json.as_bytes())?;
    }
    Ok(())
}

/// True for the first hook of a session that comes upon this problem.
fn is_news(hook: &Invocation, problem: &str) -> bool {
    let key = text::fingerprint(format!("{} {problem}", hook.event.session_id).as_bytes());
    let marker = hook.home.state().join("told").join(key);
    files::open_private(&marker, OpenOptions::new().write(true).create_new(true)).is_ok()
}

/// Notes why a hook decided nothing. If that fails too, there is nobody left to tell.
pub fn log(home: &Home, binary: &str, message: &str) {
    let path = home.error_log();
    let line =
        format!("{} {binary}: {}\n", Timestamp::now(), text::printable(&text::clip(message, 500)));
    let size = files::append(&path, line.as_bytes()).map(|file| file.metadata());
    if matches!(size, Ok(Ok(size)) if size.len() > MAX_LOG_BYTES) {
        let _ = std::fs::rename(&path, path.with_extension("log.old"));
    }
}
