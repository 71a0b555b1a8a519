//! I10, checked against what the applications really received and did.

use std::collections::{BTreeMap, BTreeSet};

use rhythm::domain::destination::{Destination, Sealed};
use rhythm::domain::finding::{Finding, FindingKind};
use rhythm::domain::obligation::acknowledge::Status;
use rhythm::domain::obligation::intervene::Ending;
use rhythm::domain::obligation::{FulfilledBy, Obligation, State};
use rhythm::domain::outgoing::Outgoing;
use rhythm::store::key::Key;

use super::monitor::stored;
use super::world::World;
use rhythm::domain::ids::DestinationName;

/// What became of each obligation in the world outside, by its key.
pub type Applications = BTreeMap<Key, Order>;

#[derive(Default)]
pub struct Order {
    /// By the name of their destination.
    applications: BTreeMap<DestinationName, Application>,
    stopped_by_staff: bool,
    shipments: BTreeSet<Shipment>,
}

#[derive(Default)]
struct Application {
    /// The signing secret stands for the application, since a name can pass to another.
    received_by: Option<Sealed>,
    generation_received: u32,
    /// The latest generation that the application has fulfilled or rejected.
    generation_finished: u32,
    told_to_stop: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shipment {
    OfGeneration(u32),
    ByStaff,
}

pub fn arrives(world: &mut World, to: &Destination, outgoing: Outgoing) {
    let id = match outgoing {
        Outgoing::Obligation(it, _) => Some(&it.id),
        Outgoing::Delivery(it, _) => it.cancels.as_ref(),
    };
    let Some(key) = id.map(|id| Key::obligation(&to.workspace, id)) else { return };
    let order = world.applications.entry(key.clone()).or_default();
    let application = order.applications.entry(to.name.clone()).or_default();
    match outgoing {
        Outgoing::Obligation(it, _) => {
            application.received_by = to.secrets.signing.clone();
            application.generation_received = it.transit.generation;
            let was_told_to_stop = application.told_to_stop;
            let is_owed_by_it = |now: Obligation| !now.is_terminal() && now.destination == to.name;
            let is_in_vain = was_told_to_stop && stored(world, &key).is_some_and(is_owed_by_it);
            world.monitor.require(!is_in_vain, || {
                format!("I10: {key} was given to an application that had been told to stop it")
            });
        }
        // The application must remember a notice that overtakes its obligation.
        Outgoing::Delivery(..) => {
            application.told_to_stop |=
                application.received_by.is_none() || application.received_by == to.secrets.signing;
        }
    }
}

impl Order {
    /// The application has done this, whether or not its report gets through.
    pub fn reports(&mut self, by: &DestinationName, status: Status, generation: u32) {
        if let Some(it) = self.applications.get_mut(by).filter(|_| status != Status::Progress) {
            it.generation_finished = it.generation_finished.max(generation);
        }
    }

    pub fn has_reached(&self, destination: &DestinationName) -> bool {
        self.applications.get(destination).is_some_and(|it| it.received_by.is_some())
    }

    pub fn fulfilment_was_accepted(&mut self, generation: u32) {
        self.shipments.insert(Shipment::OfGeneration(generation));
    }

    pub fn settled(&mut self, ending: Ending) {
        let Ending::Fulfilled { by } = ending else { return };
        self.stopped_by_staff = by == FulfilledBy::Staff;
        if self.stopped_by_staff {
            self.shipments.insert(Shipment::ByStaff);
        }
    }
}

/// A failed obligation gets its finding as it fails, which [`super::monitor`] checks.
pub fn assert_no_goods_move_in_silence(world: &mut World) {
    let items = &world.tables.items;
    for (key, order) in &world.applications {
        let obligation: &Obligation = items[key].value().unwrap();
        let findings = items.values().filter_map(|it| it.value::<Finding>());
        let findings: Vec<_> = findings.filter(|it| it.obligation_id == obligation.id).collect();
        let has = |kind| findings.iter().any(|it| it.kind == kind);
        let flagged = has(FindingKind::PossibleDuplicate) || has(FindingKind::FulfilledAfterCancel);
        let shipped_twice = order.shipments.len() > 1;
        assert!(flagged || !shipped_twice, "I10: {key} was fulfilled twice, and has no finding");
        world.monitor.saw("fulfilled twice", shipped_twice);

        let is_a_formers = |it: &Shipment| matches!(it, Shipment::OfGeneration(it) if obligation.former_holder_of(*it).is_some());
        let former_fulfilled = order.shipments.iter().any(is_a_formers);
        assert!(
            flagged || !former_fulfilled,
            "I10: a former fulfilled {key}, and it has no finding"
        );
        world.monitor.saw("former fulfilled", former_fulfilled);

        for (name, application) in &order.applications {
            let is_former = *name != obligation.destination;
            let must_stop = application.generation_received > application.generation_finished
                && (is_former
                    || former_fulfilled
                    || obligation.state == State::Cancelled
                    || order.stopped_by_staff);
            let is_about_it = |it: &&Finding| {
                it.kind == FindingKind::CancellationUndelivered && it.destination == *name
            };
            // Such a finding waits its turn behind any other.
            let staff_know = findings.iter().any(is_about_it)
                || obligation.open_finding.is_some()
                || (flagged && obligation.formers.is_empty());
            let is_untold = must_stop && !application.told_to_stop;
            assert!(
                !is_untold || staff_know,
                "I10: {name} was not told to stop {key}, and there is no finding"
            );
            world.monitor.saw("told to stop", must_stop && application.told_to_stop);
            world.monitor.saw("could not be told to stop", is_untold && !flagged);
            world.monitor.saw("former could not be told to stop", is_untold && is_former);
        }
    }
}
