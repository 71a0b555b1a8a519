//! A record is resent and then erased by one erasure, while a second is on its last pass.
//!
//! Random histories meet this about once in a million, so these tests arrange it.

use rhythm::domain::delivery::Delivery;
use rhythm::domain::destination::FlowChange;
use rhythm::domain::erasure::{Bookmark, Erasure};
use rhythm::domain::sending::{Cause, Outcome, Report, Sendable};
use rhythm::store::content::Placement;
use rhythm::store::item::Item;
use rhythm::store::key::Key;

use super::actors::{Act, WORKSPACES};
use super::monitor::{key_of, stored};
use super::scenario::{MINUTE, SECOND, Scenario};
use super::world::Event;

/// Each seed puts the record and its copies in other partitions.
const SEEDS: u64 = 8;
/// More than the erasure takes to come to the record.
const STEPS: usize = 200;

fn with_a_rejected_delivery(seed: u64) -> (Scenario, Key) {
    let mut scenario = Scenario::new(seed);
    scenario.receiver("hook", |_, _| Report::failed(Outcome::Permanent, Cause::Gone));
    let lane = scenario.destination(WORKSPACES[0], "hook", FlowChange::default());
    scenario.send(&lane, 1, SECOND);
    scenario.run_for(SECOND * 5);
    let key = key_of(&scenario.deliveries(Delivery::is_resendable)[0]);
    (scenario, key)
}

fn delivery(scenario: &Scenario, key: &Key) -> Delivery {
    stored(&scenario.world.lock(), key).unwrap()
}

fn erasure(scenario: &Scenario) -> Erasure {
    scenario.world.lock().tables.items.values().find_map(|it| it.value().cloned()).unwrap()
}

fn overwrite(scenario: &Scenario, item: Item, content: Option<Placement>) {
    let tables = &mut scenario.world.lock().tables;
    let key = tables.put(tables.items[&item.key()].revised(item, content));
    tables.reindex(&key);
}

fn begin_the_last_pass(scenario: &mut Scenario, bookmark: Option<Bookmark>) {
    scenario.act(Act::Erase(0));
    overwrite(scenario, Erasure { pass: 2, bookmark, ..erasure(scenario) }.into(), None);
    scenario.world.lock().within(SECOND, Event::Recover(None));
}

/// Does what the other erasure would, up to the moment when it has still to find the copy. Returns the copy's key.
fn resend_and_erase(scenario: &mut Scenario, key: &Key) -> Key {
    scenario.act(Act::Resend(key.clone()));
    let mut erased = delivery(scenario, key).without_content();
    erased.transit.erased_at = Some(scenario.world.lock().now);
    let copy = Key::delivery(&key.workspace, erased.resent_as.as_ref().unwrap());
    overwrite(scenario, erased.into(), Some(Placement::Erased));
    copy
}

fn assert_it_ends_with_nothing_left(mut scenario: Scenario, case: &str) {
    scenario.run_until(MINUTE * 5, |it| erasure(it).ended_at.is_some());
    assert_eq!(scenario.deliveries(|it| it.transit.erased_at.is_none()), [], "{case}");
}

#[test]
fn the_copy_is_erased_at_whatever_step_of_the_pass_it_is_made() {
    for seed in 0..SEEDS {
        let was_too_late = (0..STEPS).any(|step| {
            let (mut scenario, key) = with_a_rejected_delivery(seed);
            begin_the_last_pass(&mut scenario, None);
            (0..step).for_each(|_| scenario.step());
            let is_too_late = delivery(&scenario, &key).transit.erased_at.is_some();
            if !is_too_late {
                resend_and_erase(&mut scenario, &key);
            }
            assert_it_ends_with_nothing_left(scenario, &format!("seed {seed}, step {step}"));
            is_too_late
        });
        assert!(was_too_late, "seed {seed} has steps that were not tried");
    }
}

#[test]
fn so_is_a_copy_of_a_copy_when_the_pass_has_gone_by_both() {
    for seed in 0..SEEDS {
        let (mut scenario, first) = with_a_rejected_delivery(seed);
        let mut key = first.clone();
        for _ in 0..3 {
            key = resend_and_erase(&mut scenario, &key);
            scenario.run_for(SECOND * 5);
        }
        let just_before = Bookmark { partition: first.partition(), position: "dlv".into() };
        begin_the_last_pass(&mut scenario, Some(just_before));
        assert_it_ends_with_nothing_left(scenario, &format!("seed {seed}"));
    }
}
