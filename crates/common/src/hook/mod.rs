//! `BINARY on-event`: one event in, at most one reply out, and exit 0 whatever happens.

mod escape;
mod event;
mod register;
mod reply;
pub mod status;

use std::{
    fs::OpenOptions,
    io::{self, Write},
    str::FromStr,
};

use anyhow::{Result, ensure};
use lexopt::{Arg::Long, Parser, ValueExt};

pub use self::{
    escape::Allocator,
    event::{Event, EventName, FileRead},
    register::{registration, shell_word},
    reply::{MAX_CONTEXT, Reply},
};
use crate::{Home, Host, Timestamp, cli, files, settings::Settings, text};

/// The largest event that is read. The hosts' own limits keep real ones far smaller.
const MAX_EVENT_BYTES: u64 = 64 << 20;
const MAX_LOG_BYTES: u64 = 128 << 10;

pub struct Handler {
    /// The options of `on-event` besides `--host` and `--home`. Each takes a value.
    pub options: &'static [&'static str],
    pub on_event: fn(&Call) -> Result<Reply>,
}

/// All that a hook knows when it starts.
pub struct Call<'a> {
    pub event: Event<'a>,
    pub host: Host,
    pub home: &'a Home,
    pub settings: Settings,
    pub now: Timestamp,
    binary: &'static str,
    options: Vec<(&'static str, String)>,
}

impl Call<'_> {
    /// The value given for one of [`Handler::options`].
    pub fn option<T: FromStr<Err: Into<anyhow::Error>>>(&self, name: &str) -> Result<Option<T>> {
        let given = self.options.iter().rfind(|(option, _)| *option == name);
        given.map(|(_, text)| cli::parse(&format!("--{name}"), text)).transpose()
    }

    /// False where the host says that nobody is watching, as Claude Code does under `-p`.
    pub fn is_attended(&self) -> bool {
        self.host == Host::Codex
            || crate::env("CLAUDE_CODE_SESSION_ATTENDED").as_deref() != Some("0")
    }

    /// Logs the failure of a step that the hook can do without.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| log(self.home, self.binary, &format!("{error:#}"))).ok()
    }
}

pub(crate) fn serve(binary: &'static str, handler: &Handler, args: Parser) {
    escape::prepare(binary);
    let mut home = None;
    if let Err(error) = answer(binary, handler, args, &mut home)
        && let Some(home) = home.or_else(|| Home::find().ok())
    {
        log(&home, binary, &format!("{error:#}"));
    }
}

fn answer(
    binary: &'static str,
    handler: &Handler,
    mut args: Parser,
    home: &mut Option<Home>,
) -> Result<()> {
    // Read first, even if the hook is off: a host whose write fails shows the user an error.
    let input = crate::input::from_host(MAX_EVENT_BYTES, 64 << 10)?;

    let (mut host, mut options) = (Host::default(), Vec::new());
    while let Some(arg) = args.next()? {
        match arg {
            Long("host") => host = cli::value(&mut args, "--host")?,
            Long("home") => *home = Some(Home::at(args.value()?)),
            _ => match handler.options.iter().find(|name| arg == Long(name)) {
                Some(name) => options.push((*name, args.value()?.string()?)),
                None => return Err(arg.unexpected().into()),
            },
        }
    }
    let home = &*home.insert(home.clone().map_or_else(Home::find, Ok)?);
    let settings = Settings::load(home);
    if settings.is_off(binary) {
        return Ok(());
    }
    ensure!(input.len() as u64 <= MAX_EVENT_BYTES, "the event is larger than 64 MB");
    let event = Event::parse(&input)?;

    let call = Call { event, host, home, settings, now: Timestamp::now(), binary, options };
    let mut reply = (handler.on_event)(&call)?;
    for problem in call.settings.problems() {
        if !call.event.is_subagent() && is_news(&call, &problem) {
            reply = reply.and_tell(&format!("Octet: {problem}"));
        }
    }
    if let Some(json) = reply.render(host, call.event.name)? {
        io::stdout().write_all(json.as_bytes())?;
    }
    Ok(())
}

/// True for the first hook of a session that comes upon this problem.
fn is_news(call: &Call, problem: &str) -> bool {
    let key = text::fingerprint(format!("{} {problem}", call.event.session_id).as_bytes());
    let marker = call.home.state().join("told").join(key);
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
