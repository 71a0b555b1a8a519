//! A stack with the production parameters and no faults, whose traffic and receivers a test scripts.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::destination::FlowChange;
use rhythm::domain::lane::health::Health;
use rhythm::domain::sending::{Outcome, Report};
use rhythm::domain::time::Time;
use rhythm::domain::work::{Kind, LaneId};
use rhythm::store::key::Key;

use super::actors::{self, Act, WORKSPACES};
use super::consumers::Pool;
use super::history::History;
use super::monitor::stored;
use super::ports::Ports;
use super::world::{Event, START, Shared};
use crate::domain::fixtures::named;

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);

const ORDINARY_SEND: Duration = Duration::from_millis(80);

#[derive(Clone, Default)]
pub struct Tally {
    pub requests: usize,
    /// When each that was accepted came, and its reference.
    pub arrivals: Vec<(Duration, String)>,
}

#[derive(Clone, Default)]
pub struct Receiver(Arc<Mutex<Tally>>);

impl Receiver {
    pub fn requests(&self) -> usize {
        self.0.lock().unwrap().requests
    }

    pub fn arrived(&self) -> usize {
        self.0.lock().unwrap().arrivals.len()
    }

    pub fn arrivals(&self) -> Vec<(Duration, String)> {
        self.0.lock().unwrap().arrivals.clone()
    }
}

pub struct Scenario {
    pub world: Shared,
    history: History,
    sent: usize,
    pub most_in_flight: usize,
    in_flight_counted_at: Time,
}

impl Scenario {
    /// `TRACE=1` prints every step.
    pub fn new(seed: u64) -> Scenario {
        let world = Shared::new(seed, std::env::var_os("TRACE").is_some());
        for workspace in WORKSPACES.map(named) {
            actors::open_workspace(&Ports::new(&world, "set-up"), &workspace)
                .now_or_never()
                .unwrap()
                .unwrap();
        }
        world.lock().immediate = false;
        world.lock().at(START + MINUTE / 2, Event::Tick);
        let history = History::new(&world, Pool::as_deployed);
        Scenario { world, history, sent: 0, most_in_flight: 0, in_flight_counted_at: START }
    }

    /// For every destination whose name starts with `name`. It is told how long the scenario has run.
    pub fn receiver(
        &mut self,
        name: &'static str,
        mut answer: impl FnMut(Duration, &str) -> Report + Send + 'static,
    ) -> Receiver {
        let receiver = Receiver::default();
        let tally = receiver.0.clone();
        let script = move |now: Time, reference: &str| {
            let report = answer(now.since(START), reference);
            let mut tally = tally.lock().unwrap();
            tally.requests += 1;
            if report.outcome == Outcome::Delivered {
                tally.arrivals.push((now.since(START), reference.to_owned()));
            }
            Report { duration: report.duration.max(ORDINARY_SEND), ..report }
        };
        self.world.lock().providers.scripts.insert(name, Box::new(script));
        receiver
    }

    /// Carries it out in no time.
    pub fn act(&mut self, act: Act) {
        self.world.lock().immediate = true;
        actors::perform(Ports::new(&self.world, "set-up"), act).now_or_never().unwrap();
        self.world.lock().immediate = false;
    }

    pub fn destination(&mut self, workspace: &str, name: &str, flow: FlowChange) -> LaneId {
        self.act(Act::SaveDestination(named(workspace), named(name), flow));
        LaneId { workspace: named(workspace), destination: named(name) }
    }

    /// Sends `count` from now on, `apart` from each other. Their references count up from 0.
    pub fn send(&mut self, to: &LaneId, count: usize, apart: Duration) {
        let mut world = self.world.lock();
        for position in 0..count {
            let act = Act::Send(
                to.workspace.clone(),
                to.destination.clone(),
                (self.sent + position).to_string(),
            );
            let time = world.now + apart * position as u32;
            world.at(time, Event::Act(act));
        }
        self.sent += count;
    }

    pub fn elapsed(&self) -> Duration {
        self.world.lock().now.since(START)
    }

    /// Runs until `holds` does, which it must before the scenario is `longest` old.
    pub fn run_until(&mut self, longest: Duration, mut holds: impl FnMut(&Scenario) -> bool) {
        while !holds(self) {
            assert!(self.elapsed() < longest, "it was not done after {longest:?}");
            self.step();
        }
    }

    pub fn run_for(&mut self, duration: Duration) {
        let end = self.world.lock().now + duration;
        while self.world.lock().next_at().is_some_and(|next| next <= end) {
            self.step();
        }
        self.world.lock().now = end;
    }

    pub fn step(&mut self) {
        let event = self.world.lock().advance().expect("the schedule never ends");
        if matches!(event, Event::Tick) {
            let next = self.world.lock().now + MINUTE;
            self.world.lock().at(next, Event::Tick);
            self.history.dispatch();
            self.history.sweep(Kind::Delivery);
        } else {
            self.history.handle(event);
        }
        let world = self.world.lock();
        assert_eq!(world.monitor.violation, None);
        if world.now >= self.in_flight_counted_at + SECOND / 20 {
            self.in_flight_counted_at = world.now;
            self.most_in_flight = self.most_in_flight.max(world.queues.in_flight(world.now));
        }
    }

    pub fn health(&self, lane: &LaneId) -> Option<Health> {
        stored(&self.world.lock(), &Key::health(lane))
    }

    pub fn deliveries(&self, wanted: impl Fn(&Delivery) -> bool) -> Vec<Delivery> {
        let world = self.world.lock();
        world
            .tables
            .items
            .values()
            .filter_map(|it| it.value())
            .filter(|it| wanted(it))
            .cloned()
            .collect()
    }

    pub fn exhausted(&self) -> Vec<Delivery> {
        self.deliveries(|it| it.exhaustion().is_some())
    }
}
