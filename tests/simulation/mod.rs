//! The real application and rules, on virtual time, under every fault that we can think of.
//!
//! One seed decides a whole history: who does what, how long each port call takes, and what goes
//! wrong. [`monitor`] checks the invariants at every write and send, and [`settled`] checks that
//! all work settles once the faults stop.

mod actors;
mod applications;
mod consumers;
mod erasures;
mod history;
mod lanes;
mod monitor;
mod opening;
mod outcomes;
pub mod ports;
mod producers;
mod providers;
pub mod queues;
mod recoveries;
mod scenario;
mod scenarios;
mod settled;
mod storage_rules;
mod strain;
mod sweeps;
pub mod tables;
pub mod world;

use std::panic::catch_unwind;

use self::monitor::Seen;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()
        .map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Runs one history. If it fails, runs it again with its trace on, to show how.
fn run(seed: u64) -> Seen {
    catch_unwind(|| history::run(seed, false).0).unwrap_or_else(|_| {
        let _ = catch_unwind(|| history::run(seed, true));
        panic!("history {seed} failed; replay it with SEED={seed} cargo test simulation");
    })
}

/// `HISTORIES=n` runs more of them, `FIRST_SEED=n` starts further on, and `SEED=n` runs just that one.
#[test]
fn the_invariants_hold_in_every_history() {
    if let Some(seed) = setting("SEED") {
        history::run(seed, true);
        return;
    }
    let histories = setting("HISTORIES").unwrap_or(1000);
    let first_seed = setting("FIRST_SEED").unwrap_or(0);
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut seen = Seen::new();
    std::thread::scope(|scope| {
        let share = |thread: usize| {
            let seeds = (first_seed..first_seed + histories).skip(thread).step_by(threads);
            seeds.map(run).fold(Seen::new(), monitor::add)
        };
        let workers: Vec<_> =
            (0..threads).map(|thread| scope.spawn(move || share(thread))).collect();
        for worker in workers {
            seen = monitor::add(seen.clone(), worker.join().expect("a history failed"));
        }
    });

    println!("{histories} histories: {seen:#?}");
    for situation in monitor::SITUATIONS {
        assert!(seen.contains_key(situation), "no history reached: {situation}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    let trace = history::run(7, true).1;
    assert!(trace.len() > 20);
    assert_eq!(trace, history::run(7, true).1);
    assert_ne!(trace, history::run(8, true).1);
}
