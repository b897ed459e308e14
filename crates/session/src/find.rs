//! Which session a command is about.

use std::{
    cmp::Reverse,
    collections::HashSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use octet_cli as cli;
use octet_cli::{Arguments, Flag};
use octet_common::{SessionId, Timestamp, files};
use octet_host::Host;
use octet_transcript::{Header, LogFolder, Transcript, story::Story};

const MAX_FORKS: usize = 64;

/// A session's log. The id comes from the file's name.
#[derive(Clone, Debug)]
pub struct LogFile {
    pub path: PathBuf,
    pub host: Host,
    pub id: Option<SessionId>,
    pub modified: Timestamp,
    pub length: u64,
}

impl LogFile {
    pub fn open(&self) -> Result<Transcript> {
        Transcript::open(&self.path, Some(self.host))
    }

    pub fn header(&self) -> Result<Header> {
        self.open()?.header()
    }

    pub fn story(&self) -> Result<Story> {
        Story::read(&self.parts()?)
    }

    /// This log after those in which a fork or rewind has left its past, each with the length that counts.
    pub fn parts(&self) -> Result<Vec<(Transcript, u64)>> {
        let log = self.open()?;
        let (mut base, length) = (log.header()?.origin.base, log.length());
        let mut parts = vec![(log, length)];
        let logs = if base.is_some() { logs(Some(self.host))? } else { Vec::new() };
        while let Some((id, end)) = base.filter(|_| parts.len() < MAX_FORKS)
            && let ending = format!("{id}.jsonl")
            && let Some(earlier) =
                logs.iter().find(|log| log.path.to_string_lossy().ends_with(&ending))
        {
            base = earlier.header()?.origin.base;
            parts.insert(0, (earlier.open()?, end));
        }
        Ok(parts)
    }

    pub fn at(path: PathBuf, host: Host) -> Result<LogFile> {
        let file = fs_err::metadata(&path)?;
        let (modified, length) = (file.modified()?.into(), file.len());
        let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let id = octet_transcript::format(host).session_named(stem).parse().ok();
        Ok(LogFile { id, path, host, modified, length })
    }
}

/// The options `--transcript`, `--session` and `--host`.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub transcript: Option<PathBuf>,
    pub session: Option<SessionId>,
    pub host: Option<Host>,
}

impl Selector {
    pub const SESSION: Flag = Flag::text(
        "session",
        "ID",
        "The session, by its id or the start or end of it. Default: the one this runs in, else the current project's newest",
    );
    pub const TRANSCRIPT: Flag = Flag::path("transcript", "FILE", "The session, by its log file");
    pub const FLAGS: &[Flag] = &[Self::SESSION, Self::TRANSCRIPT, cli::HOST];

    pub fn from_arguments(arguments: &Arguments) -> Result<Selector> {
        Ok(Selector {
            transcript: arguments.path("transcript").map(Path::to_owned),
            session: arguments.value("session")?,
            host: arguments.value("host")?,
        })
    }

    /// Whether a flag or the host says which session is meant.
    pub fn is_definite(&self) -> bool {
        self.transcript.is_some() || self.named().is_some()
    }

    /// The session that the flags or the host name, else the current project's newest, which is
    /// then named on standard error.
    pub fn resolve(&self) -> Result<LogFile> {
        if let Some(path) = &self.transcript {
            return LogFile::at(path.clone(), Transcript::open(path, self.host)?.host());
        }
        if let Some(id) = self.named() {
            return by_id(&id, self.host);
        }
        let here = std::env::current_dir()?;
        let session = newest_in(&here, self.host)?.with_context(|| {
            format!(
                "no {}session has run in {}; name one with --session or --transcript",
                self.host.map(|host| format!("{host} ")).unwrap_or_default(),
                here.display()
            )
        })?;
        let id = session.id.as_ref().map_or("", SessionId::as_str);
        cli::note(&format!("Using this project's newest session: {} {id}", session.host));
        Ok(session)
    }

    /// The session's id. One that is given need not have a log.
    pub fn id(&self) -> Result<SessionId> {
        Ok(self.identify()?.0)
    }

    /// As [`Self::id`], with the session's log if it has one.
    pub fn identify(&self) -> Result<(SessionId, Option<LogFile>)> {
        let given = self.named().filter(|_| self.transcript.is_none());
        let session = match &given {
            Some(id) => by_id(id, self.host).ok(),
            None => Some(self.resolve()?),
        };
        let id = session.as_ref().and_then(|session| session.id.clone()).or(given);
        Ok((id.context("the transcript's name is not a session id; use --session")?, session))
    }

    /// The id that `--session` or the host gives.
    pub fn named(&self) -> Option<SessionId> {
        let from_host = || hosts(self.host).find_map(|host| host.session_of_shell()?.parse().ok());
        self.session.clone().or_else(from_host)
    }
}

fn hosts(only: Option<Host>) -> impl Iterator<Item = Host> {
    Host::ALL.into_iter().filter(move |host| only.is_none_or(|only| only == *host))
}

/// Every session's newest log, the latest written first. A subagent with a session of its own is among them.
pub fn all(host: Option<Host>) -> Result<Vec<LogFile>> {
    let (mut sessions, mut seen) = (logs(host)?, HashSet::new());
    sessions.retain(|session| session.id.is_none() || seen.insert(session.id.clone()));
    Ok(sessions)
}

fn logs(host: Option<Host>) -> Result<Vec<LogFile>> {
    let mut sessions = Vec::new();
    for host in hosts(host) {
        let mut of_host = logs_in(&host.folder()?, host);
        let older = Vec::from_iter(host.older_folders().iter().flat_map(|it| logs_in(it, host)));
        if !older.is_empty() {
            // Of two copies of a log, the longer has all that the other has.
            of_host.extend(older);
            of_host.sort_by_key(|log| Reverse(log.length));
            let mut names = HashSet::new();
            of_host.retain(|log| names.insert(log.path.file_name().map(OsStr::to_owned)));
        }
        sessions.extend(of_host);
    }
    sessions.sort_by_key(|session| Reverse(session.modified));
    Ok(sessions)
}

fn logs_in(hosts_folder: &Path, host: Host) -> Vec<LogFile> {
    let mut found = Vec::new();
    for LogFolder { name, depth } in octet_transcript::format(host).folders() {
        collect(&hosts_folder.join(name), *depth, host, &mut found);
    }
    found
}

/// Hosts delete and move logs while we look, so what cannot be read is not there.
fn collect(folder: &Path, depth: u8, host: Host, found: &mut Vec<LogFile>) {
    for path in std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    {
        if path.extension().is_none_or(|ending| ending != "jsonl") {
            if depth > 0 {
                collect(&path, depth - 1, host, found);
            }
        } else if octet_transcript::format(host).agent_of(&path).is_none() {
            found.extend(LogFile::at(path, host).ok());
        }
    }
}

/// By its whole id, or by a start or an end that only one id has.
fn by_id(id: &SessionId, host: Option<Host>) -> Result<LogFile> {
    let mut found = all(host)?;
    if let Some(exact) = found.iter().position(|session| session.id.as_ref() == Some(id)) {
        return Ok(found.swap_remove(exact));
    }
    let fits = |whole: &str| whole.starts_with(id.as_str()) || whole.ends_with(id.as_str());
    found.retain(|session| {
        id.as_str().len() >= 4 && session.id.as_ref().is_some_and(|whole| fits(whole.as_str()))
    });
    match found.len() {
        0 => bail!("there is no transcript of session {id}; name the file with --transcript"),
        1 => Ok(found.remove(0)),
        several => bail!("{id} fits {several} sessions; give more of the id"),
    }
}

/// The newest session started in this folder, else in the nearest one above it. The search stops
/// at a repository's root and below the user's home, whose sessions are another project's.
pub fn newest_in(folder: &Path, host: Option<Host>) -> Result<Option<LogFile>> {
    newest_where(folder, host, |_| true)
}

/// As [`newest_in`], among the sessions that are `wanted`.
pub fn newest_where(
    folder: &Path,
    host: Option<Host>,
    wanted: impl Fn(&LogFile) -> bool,
) -> Result<Option<LogFile>> {
    let (folder, user) = (files::real(folder), std::env::home_dir().map(|user| files::real(&user)));
    let mut places = vec![folder.as_path()];
    while let Some(place) = places.last().filter(|place| !place.join(".git").exists())
        && let Some(above) = place
            .parent()
            .filter(|above| !user.as_ref().is_some_and(|user| user.starts_with(above)))
    {
        places.push(above);
    }
    let mut best = None;
    for session in all(host)? {
        let header = session.header().ok().filter(|header| !header.origin.is_subagent);
        let Some(project) = header.and_then(|header| header.project) else { continue };
        let project = files::real(&project);
        if let Some(height) = places.iter().position(|place| *place == project)
            && wanted(&session)
        {
            best = Some(session);
            places.truncate(height);
        }
        if places.is_empty() {
            break;
        }
    }
    Ok(best)
}
