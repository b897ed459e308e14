//! The rule for the present reading, tried on made-up days with several sessions and two accounts.

use octet_common::{SessionId, Span, Timestamp};
use octet_limits::{Allowance, Limit, Report, Source, Spend, Timeline};
use octet_transcript::{named_limit, record::Limits};
use proptest::{prelude::*, test_runner::RngSeed};

const START: i64 = 1_800_000_000;
const SESSIONS: [&str; 3] = ["a", "b", "c"];
const LENGTHS: [(&str, i64); 2] = [("five_hour", 5 * 3600), ("seven_day", 7 * 86_400)];

#[derive(Clone, Debug)]
enum Event {
    /// This session gets a response, which uses so many points.
    Response(usize, u8),
    /// An idle session offers its last reading again.
    Redraw(usize),
    /// A response is dated so many hours ahead. The clock is put right, and the session goes on.
    ClockAhead(usize, u32),
    SwitchAccount,
    Reset {
        keeps_the_date: bool,
    },
    TakeResetBack,
    OpusIsRefused(usize),
}

fn events() -> impl Strategy<Value = Vec<(u32, Event)>> {
    let session = || 0..SESSIONS.len();
    let event = prop_oneof![
        8 => (session(), 0..9u8).prop_map(|(session, points)| Event::Response(session, points)),
        4 => session().prop_map(Event::Redraw),
        1 => (session(), prop_oneof![1..9u32, Just(8760)])
            .prop_map(|(session, hours)| Event::ClockAhead(session, hours)),
        2 => Just(Event::SwitchAccount),
        1 => any::<bool>().prop_map(|keeps_the_date| Event::Reset { keeps_the_date }),
        1 => Just(Event::TakeResetBack),
        1 => session().prop_map(Event::OpusIsRefused),
    ];
    prop::collection::vec((prop_oneof![9 => 2..40u32, 1 => 200..3000u32], event), 1..60)
}

/// One allowance, as the server has it.
#[derive(Clone, Copy)]
struct Meter {
    percent: f64,
    reset: i64,
}

struct World {
    now: Timestamp,
    /// That which is logged in comes first.
    accounts: [[Meter; 2]; 2],
    before_the_reset: Option<[Meter; 2]>,
    logs: [Vec<Limits>; 3],
    spends: Vec<Spend<'static>>,
    newest: Option<Limits>,
    hooks: Report,
}

impl World {
    fn new() -> World {
        let account = |percent, days: i64| {
            [Meter { percent: 0.0, reset: 0 }, Meter { percent, reset: START + days * 86_400 }]
        };
        World {
            now: Timestamp::from_unix(START),
            accounts: [account(40.0, 5), account(65.0, 2)],
            before_the_reset: None,
            logs: Default::default(),
            spends: Vec::new(),
            newest: None,
            hooks: Report::default(),
        }
    }

    fn happen(&mut self, event: Event) {
        match event {
            Event::Response(session, points) => self.respond(session, points, self.now),
            Event::Redraw(session) => {
                if let Some(last) = self.logs[session].iter().rfind(|it| !it.is_refusal) {
                    // The hooks know the time as it was logged.
                    self.offer(session, &Limits { held_until: None, ..last.clone() }, self.now);
                }
            }
            Event::ClockAhead(session, hours) => {
                self.respond(session, 1, self.now + Span::minutes(hours * 60));
                self.respond(session, 1, self.now);
            }
            Event::SwitchAccount => {
                self.accounts.reverse();
                self.before_the_reset = None;
            }
            Event::Reset { keeps_the_date } => {
                self.before_the_reset = Some(self.accounts[0]);
                for meter in &mut self.accounts[0] {
                    let reset = if keeps_the_date { meter.reset } else { 0 };
                    *meter = Meter { percent: 0.0, reset };
                }
            }
            Event::TakeResetBack => {
                self.accounts[0] = self.before_the_reset.take().unwrap_or(self.accounts[0]);
            }
            Event::OpusIsRefused(session) => {
                let limit = named_limit("seven_day_opus", 100.0, Some(self.now.unix() + 86_400));
                let refusal = Limits { is_refusal: true, ..Limits::new(self.now, vec![limit]) };
                self.offer(session, &refusal, self.now);
                refusal.append_to(&mut self.logs[session]);
            }
        }
    }

    fn respond(&mut self, session: usize, points: u8, clock: Timestamp) {
        let mut windows = Vec::new();
        for (meter, (name, length)) in self.accounts[0].iter_mut().zip(LENGTHS) {
            if meter.reset <= self.now.unix() {
                *meter = Meter { percent: 0.0, reset: self.now.unix() + length };
            }
            meter.percent = (meter.percent + f64::from(points)).min(100.0);
            windows.push(named_limit(name, meter.percent, Some(meter.reset)));
        }
        let reading = Limits::new(clock, windows);
        self.offer(session, &reading, clock);
        self.newest = Some(reading.clone());
        reading.append_to(&mut self.logs[session]);
        self.spends.push(Spend {
            at: clock,
            session: SESSIONS[session],
            model: "claude-opus-5",
            is_priced: true,
            cost: 1.0,
            subagent: None,
        });
    }

    fn offer(&mut self, session: usize, reading: &Limits, clock: Timestamp) {
        let id: SessionId = SESSIONS[session].parse().unwrap();
        self.hooks.take(&Report::of(Some(&id), reading), clock);
    }

    fn timeline(&self) -> Timeline {
        let source = |(log, id): (&'_ Vec<Limits>, &'static str)| {
            let mut readings = log.clone();
            readings.sort_by_key(|reading| reading.at);
            (id, readings)
        };
        let logs = Vec::from_iter(self.logs.iter().zip(SESSIONS).map(source));
        let sources = Vec::from_iter(logs.iter().map(|(id, readings)| Source {
            session: Some(id),
            readings,
            hits: &[],
        }));
        let mut spends = self.spends.clone();
        spends.sort_by_key(|spend| spend.at);
        Timeline::of(&spends, &sources, self.now)
    }
}

#[derive(Debug, PartialEq)]
struct Shown {
    allowance: Allowance,
    percent: Option<f64>,
    reset: Option<Timestamp>,
}

fn shown(limit: Limit) -> Shown {
    Shown { percent: Some(limit.percent), reset: limit.reset(), allowance: limit.allowance }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn hooks_and_reports_both_show_the_newest_response(events in events()) {
        let mut world = World::new();
        for (minutes, event) in events {
            world.now = world.now + Span::minutes(minutes);
            world.happen(event);

            let mut by_hooks = Vec::from_iter(world.hooks.present(world.now).into_iter().map(shown));
            let timeline = world.timeline();
            let by_reports = Vec::from_iter(timeline.present().map(|window| Shown {
                allowance: window.allowance.clone(),
                percent: window.percent,
                reset: window.reset(),
            }));
            prop_assert_eq!(&by_hooks, &by_reports);

            let newest = world.newest.iter().flat_map(|reading| &reading.windows);
            let open = newest.filter(|limit| !limit.has_reset(world.now)).filter_map(Limit::of);
            by_hooks.retain(|it| it.allowance.scope.is_account());
            prop_assert_eq!(by_hooks, Vec::from_iter(open.map(shown)));

            let blocks = timeline.windows.iter().filter(|it| it.allowance == Allowance::FIVE_HOURS);
            let mut counted = Vec::from_iter(blocks.flat_map(|it| &it.spends).copied());
            counted.sort();
            prop_assert_eq!(counted, Vec::from_iter(0..world.spends.len()));
        }
    }
}
