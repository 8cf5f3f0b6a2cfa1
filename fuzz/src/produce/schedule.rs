//! What befalls the producer, and what has to hold once the faults have ended.

use std::time::Duration;

use klamm_produce::ErrorKind;
use klamm_produce::machine::Faults;

use super::application::{Application, Job};
use super::setup::{Setup, TOPICS};
use super::world::{Tasks, World};
use crate::dice::Dice;
use crate::journal::{Counts, Journal, note, trace};

const MOST_EVENTS: usize = 50;
/// Longer than the slowest packet, a request's timeout and every backoff together.
const RECOVERY: Duration = Duration::from_secs(30);

pub(super) fn play(mut dice: Dice, journal: Journal) -> Counts {
    let setup = Setup::pick(&mut dice);
    trace!(journal, "setup", "{setup:?}");
    let (mut world, mut tasks) = (World::new(setup, dice.fork(), journal), Tasks::spawn());
    for _ in 0..MOST_EVENTS {
        if dice.is_spent() {
            break;
        }
        befall(&mut world, &mut tasks, &mut dice);
        // Only after five idle minutes is a topic forgotten.
        let pauses: &[u64] = if dice.one_in(100) { &[320_000] } else { &[0, 2, 10, 30, 100, 400] };
        tasks.run_for(&mut world, dice.millis(pauses));
    }
    // Some producers are closed in the midst of it.
    if dice.one_in(5) {
        tasks.application = Application::spawn();
    } else {
        recover(&mut world, &mut tasks);
    }
    close(&mut world, &mut tasks);
    world.check_logs();
    world.journal.counts
}

fn befall(world: &mut World, tasks: &mut Tasks, dice: &mut Dice) {
    let (topic, partition) = world.setup.pick_partition(dice);
    match dice.below(20) {
        0..13 => {
            let partition = Some(partition).filter(|_| !dice.one_in(4));
            for _ in 0..dice.pick(&[1, 3, 8]) {
                let len =
                    if world.dice.one_in(30) { world.dice.pick(&[900, 5000, 7000]) } else { 70 };
                let has_key = !world.dice.one_in(if topic == TOPICS[0] { 2 } else { 15 });
                tasks.application.add(Job::Send { topic, partition, has_key, len });
            }
        }
        13..16 => world.fault_odds = dice.pick(&[Some(3), Some(6), Some(12), None]),
        16 => tasks.application.add(Job::Flush(None)),
        17 => {
            let leader = 1 + dice.below(world.setup.brokers) as i32;
            note!(world.journal, "leader moved", "of {topic}-{partition} to {leader}");
            world.cluster.move_leader(topic, partition, leader);
        }
        18 => {
            note!(world.journal, "snapshot loaded", "of {topic}-{partition}");
            world.cluster.load_producers_from_snapshot(topic, partition);
        }
        _ if dice.one_in(2) => {
            note!(world.journal, "limit lowered", "of {topic}");
            world.cluster.set_topic_config(topic, "max.message.bytes", 400);
        }
        _ => {}
    }
}

/// The backlog clears, and then every partition takes records again.
fn recover(world: &mut World, tasks: &mut Tasks) {
    trace!(world.journal, "calm", "");
    world.fault_odds = None;
    tasks.run_for(world, RECOVERY);
    assert!(tasks.application.is_done(), "the application is stuck");
    assert_eq!(world.machine.stats().pending(), 0, "records are stuck");

    let (first, delivered) = (world.oracle.next_id(), world.machine.stats().delivered);
    for (topic, partition) in world.setup.each_partition() {
        tasks.application.add(Job::Send {
            topic,
            partition: Some(partition),
            has_key: true,
            len: 1,
        });
    }
    tasks.run_for(world, RECOVERY);
    // A leader that moved unnoticed, or a dead connection, can outlast the tightest settings.
    let settings = &world.setup.settings;
    if settings.delivery_timeout >= RECOVERY / 3 && settings.retries == u32::MAX {
        let taken = u64::from(world.oracle.next_id() - first);
        assert_eq!(world.machine.stats().delivered - delivered, taken, "a partition is dead");
    }
    assert_eq!(world.machine.stats().budget.in_use, 0, "memory is not given back");
}

fn close(world: &mut World, tasks: &mut Tasks) {
    trace!(world.journal, "closing", "");
    world.machine.drain();
    tasks.run_for(world, RECOVERY);
    world.fault_odds = None;
    tasks.run_for(world, RECOVERY);
    let stats = world.machine.stats();
    assert_eq!((stats.pending(), stats.budget.in_use, stats.budget.idle), (0, 0, 0));

    // No election here is unclean.
    let flush = world.machine.start_flush();
    if let (_, Err(error)) = world.machine.finish_flush(&flush, Faults::default()) {
        assert_ne!(
            error.kind(),
            ErrorKind::DataLoss,
            "nothing was lost, but a flush says: {error}"
        );
    }
}
