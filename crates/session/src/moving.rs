//! What binaries call until they have moved to [`Session`].

use std::path::Path;

use octet_common::{Home, SessionId, settings::Settings};
use octet_transcript::Reading;

use crate::{Gauge, Pricing, Session, hook::Invocation, prices};

pub struct Gauging<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub session: Option<&'a SessionId>,
    pub project: Option<&'a Path>,
    pub window: Option<u64>,
}

impl Gauging<'_> {
    pub fn gauge(&self, reading: Reading, reported: Option<u64>) -> Gauge {
        let mut session =
            Session::new(self.home, self.settings, reading.host, self.session.cloned(), None)
                .in_folder(self.project.map(Path::to_owned));
        session.told.window = reported;
        session.gauge_of(reading, self.window)
    }
}

impl Gauge {
    pub fn in_hook(mut reading: Reading, hook: &Invocation, window: Option<u64>) -> Gauge {
        reading.model = hook.event.model.clone().or(reading.model);
        hook.gauge_of(reading, window)
    }
}

impl<'a> Pricing<'a> {
    pub fn of(home: &'a Home, settings: &Settings, reading: &Reading) -> Pricing<'a> {
        Pricing::new(home, &prices(settings), reading)
    }
}
