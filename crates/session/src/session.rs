//! One session, whose costly parts are read on first use.

use std::{
    any::Any,
    cell::{OnceCell, RefCell},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use octet_common::{
    Home, SessionId, Timestamp, process,
    settings::{Settings, catalog},
};
use octet_host::{Host, hook::Event};
use octet_pricing::{Model, Prices, Speed};
use octet_state::{OfSession, kinds};
use octet_transcript::{Depth, Format, Header, Reading, SetSpeed, Transcript, last_renewal};

use crate::{
    error_log,
    find::{LogFile, Selector},
    gauge::Gauge,
    journal::{self, Action, Entry},
    known::{Known, Limits},
    limits::Account,
    pricing::{Pricing, prices},
    renewals,
    window::Source,
};

/// Stands in for the id of a session that has none.
const NO_ID: &str = "-";

/// What is known of a session at one moment. Whoever waits or watches takes it [`Session::afresh`].
pub struct Session<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub host: Host,
    pub id: SessionId,
    /// Missing for a session that keeps no log. The file may not have been written yet.
    pub transcript: Option<PathBuf>,
    pub now: Timestamp,
    pub told: Told,
    read: Read,
}

/// What the host has just said, which beats the log.
#[derive(Clone, Default)]
pub struct Told {
    pub folder: Option<PathBuf>,
    pub model: Option<String>,
    pub window: Option<u64>,
    /// The subagent that is acting, if the main agent is not.
    agent: Option<SessionId>,
    /// Only a hook has the host's environment, so only a hook's gauge is remembered.
    is_to_a_hook: bool,
}

#[derive(Default)]
struct Read {
    log: OnceCell<Option<Transcript>>,
    header: OnceCell<Header>,
    reading: OnceCell<Reading>,
    gauge: OnceCell<Gauge>,
    prices: OnceCell<Prices>,
    speed: OnceCell<Speed>,
    state: RefCell<Vec<Box<dyn Any>>>,
}

impl<'a> Session<'a> {
    pub fn new(
        home: &'a Home,
        settings: &'a Settings,
        host: Host,
        id: Option<SessionId>,
        transcript: Option<PathBuf>,
    ) -> Session<'a> {
        Session {
            home,
            settings,
            host,
            id: id.unwrap_or_else(|| NO_ID.parse().expect("it is a valid id")),
            transcript,
            now: Timestamp::now(),
            told: Told::default(),
            read: Read::default(),
        }
    }

    /// The same, where the host has said which folder it works in.
    pub fn in_folder(mut self, folder: Option<PathBuf>) -> Session<'a> {
        self.told.folder = folder;
        self
    }

    pub(crate) fn of_event(
        home: &'a Home,
        settings: &'a Settings,
        host: Host,
        event: &Event,
    ) -> Session<'a> {
        let told = Told {
            folder: event.cwd.clone(),
            model: event.model.clone(),
            window: event.window(),
            agent: event.agent_id.clone(),
            is_to_a_hook: true,
        };
        let id = Some(event.session_id.clone());
        Session { told, ..Session::new(home, settings, host, id, event.transcript_path.clone()) }
    }

    pub fn of_log(home: &'a Home, settings: &'a Settings, log: LogFile) -> Session<'a> {
        Session::new(home, settings, log.host, log.id, Some(log.path))
    }

    pub fn select(home: &'a Home, settings: &'a Settings, selector: &Selector) -> Result<Self> {
        Ok(Session::of_log(home, settings, selector.resolve()?))
    }

    /// The same session at the present time, with nothing read yet.
    pub fn afresh(&self) -> Session<'a> {
        let (id, transcript) = (Some(self.id.clone()), self.transcript.clone());
        let fresh = Session::new(self.home, self.settings, self.host, id, transcript);
        Session { told: self.told.clone(), ..fresh }
    }

    /// This program as the session's model has to spell it, which is how the allow rules have it.
    pub fn own_command(&self) -> Result<String> {
        let own = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let slashed = |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let mut words = vec![slashed(&own)];
        if !self.home.is_default() && !own.is_relative() {
            words.extend(["--home".into(), slashed(self.home.path())]);
        }
        self.host.shell().line(&words)
    }

    /// Starts a hidden command of this program for this session, which the host does not wait for.
    pub fn detach(&self, job: &str) -> Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--home").arg(self.home.path()).args([job, "--host", self.host.id()]);
        command.args(["--session", self.id.as_str(), "--transcript"]).args(&self.transcript);
        process::detach(command.stdout(Stdio::null()).stderr(Stdio::null()))
    }

    /// `None` where neither the host nor the log's name has given one.
    pub fn known_id(&self) -> Option<&SessionId> {
        Some(&self.id).filter(|id| id.as_str() != NO_ID)
    }

    pub fn format(&self) -> &'static dyn Format {
        octet_transcript::format(self.host)
    }

    /// The log as long as it was when it was first asked for. `None` if there is none yet.
    pub fn log(&self) -> Result<Option<&Transcript>> {
        let Some(path) = &self.transcript else { return Ok(None) };
        Ok(once(&self.read.log, || Transcript::open_if_written(path, self.host))?.as_ref())
    }

    /// For what needs a conversation, such as its story.
    pub fn log_file(&self) -> Result<LogFile> {
        let path = self.transcript.clone().filter(|path| path.exists());
        let log = LogFile::at(path.context("this session has no conversation yet")?, self.host)?;
        Ok(LogFile { id: self.known_id().cloned(), ..log })
    }

    pub fn header(&self) -> Result<&Header> {
        once(&self.read.header, || self.log()?.map_or(Ok(Header::default()), Transcript::header))
    }

    /// Where the host says that it works, else where it started.
    pub fn folder(&self) -> Option<&Path> {
        self.told.folder.as_deref().or_else(|| self.header().ok()?.project.as_deref())
    }

    /// The context as the newest response has left it.
    pub fn reading(&self) -> Result<&Reading> {
        once(&self.read.reading, || self.read(Depth::Latest))
    }

    /// A reading of any depth. It is not kept.
    pub fn read(&self, depth: Depth) -> Result<Reading> {
        let Some(log) = self.log()? else { return Ok(Reading::empty(self.host)) };
        let mut reading = log.read_with_model(depth, self.told.model.as_deref())?;
        if let Some(at) = reading.at.filter(|at| self.now - *at >= renewals::SHORTEST_PAUSE)
            && let Some(own_log) = renewals::log(self.home, self.host, &self.id)
        {
            reading.kept_warm_at = last_renewal(&own_log, self.host, at);
        }
        Ok(reading)
    }

    pub fn account(&self) -> Result<Account<'a>> {
        Account::of(self.home, self.host)
    }

    pub fn prices(&self) -> &Prices {
        self.read.prices.get_or_init(|| prices(self.settings))
    }

    pub fn pricing(&self) -> Result<Pricing<'a>> {
        Ok(Pricing::new(self.home, self.price()?, self.reading()?))
    }

    /// That of its next request, at the service tier that it is set to.
    fn price(&self) -> Result<Option<Model>> {
        let speed = self.speed()?;
        let model = self.reading()?.model.as_deref().unwrap_or_default();
        Ok(self.prices().find(model).and_then(|price| price.set_to(speed)))
    }

    /// The service tier that it is set to.
    pub fn speed(&self) -> Result<Speed> {
        once(&self.read.speed, || self.find_speed()).copied()
    }

    fn find_speed(&self) -> Result<Speed> {
        let Some(log) = self.log()?.filter(|_| self.format().speed_word().is_some()) else {
            return Ok(self.reading()?.usage.speed);
        };
        let record = kinds::SPEED.of(self.home, log.path()).record::<SetSpeed>();
        let earlier = record.load();
        let present = earlier.read_on(log, log.length())?;
        if present != earlier {
            // Where this fails, as in a sandbox, the next search is only longer.
            let _ = record.store(present);
        }
        Ok(present.speed)
    }

    /// The gauge for those who name its costs. Finding the service tier is too slow for a usual path.
    pub fn priced_gauge(&self) -> Result<Gauge> {
        Ok(Gauge { price: self.price()?, ..self.gauge()?.clone() })
    }

    pub fn gauge(&self) -> Result<&Gauge> {
        once(&self.read.gauge, || Ok(self.gauge_of(self.reading()?.clone(), None)))
    }

    /// The gauge for another reading, or with a window from a flag.
    pub fn gauge_of(&self, reading: Reading, window: Option<u64>) -> Gauge {
        let known = self.load::<Known>();
        let price = self.prices().find(reading.model.as_deref().unwrap_or_default());
        let window = window.or_else(|| Some(self.settings.get(&catalog::WINDOW)?.0));
        let mut gauge = Gauge::new(reading, price, &known, window, self.told.window);
        if !self.told.is_to_a_hook {
            gauge.find_threshold(known.threshold, self.folder());
            return gauge;
        }

        let mut learnt = known.clone();
        let earlier = learnt.threshold.take().filter(|it| it.sources.have_the_same_variables());
        learnt.threshold = gauge.find_threshold(earlier, self.folder());
        if let Some(window) = self.told.window {
            learnt.limits = Some(Limits { model: gauge.model(), window });
        }
        if gauge.window.source == Source::Observed {
            learnt.long_context = Some(gauge.model());
        }
        if learnt != known {
            self.tolerate(self.update(|known: &mut Known| {
                known.threshold = learnt.threshold;
                known.limits = learnt.limits;
                known.long_context = learnt.long_context;
                Ok(())
            }));
        }
        gauge
    }

    /// As it was when it was first loaded, or last updated here.
    pub fn load<T: OfSession>(&self) -> T {
        let mut state = self.read.state.borrow_mut();
        if let Some(kept) = state.iter().find_map(|it| it.downcast_ref::<T>()) {
            return kept.clone();
        }
        let loaded = T::of(self.home, &self.id).load();
        state.push(Box::new(loaded.clone()));
        loaded
    }

    /// Changes what is on disk now, under its lock.
    pub fn update<T: OfSession, R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let record = T::of(self.home, &self.id);
        let (result, changed) = record.update(|it| Ok((change(it)?, it.clone())))?;
        let mut state = self.read.state.borrow_mut();
        state.retain(|it| !it.is::<T>());
        state.push(Box::new(changed));
        Ok(result)
    }

    /// Adds a line to the journal. It names the model if the host or a reading has done so.
    pub fn record(&self, action: Action) -> Result<()> {
        let model = self.told.model.clone().or_else(|| self.read.reading.get()?.model.clone());
        let entry = Entry {
            version: journal::VERSION,
            at: Timestamp::now(),
            host: self.host,
            session: self.id.clone(),
            agent: self.told.agent.clone(),
            model,
            action,
        };
        journal::append(self.home, &entry)
    }

    /// Logs the failure of a step that can be done without.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| error_log::note(self.home, &format!("{error:#}"))).ok()
    }
}

/// A failure is not kept.
fn once<T>(cell: &OnceCell<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => read().map(|value| cell.get_or_init(|| value)),
    }
}
