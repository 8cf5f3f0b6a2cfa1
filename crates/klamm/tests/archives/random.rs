//! Random histories, archives and applications, judged against the plain history.

use std::collections::VecDeque;
use std::env;

use fastrand::Rng;
use klamm::{ArchiveMode, Chunk, Consumer, LeaderEpoch, Offset, ResetPolicy, Start, Stop};
use klamm_records::{ControlType, RawBatch};
use klamm_testkit::Cluster;

use crate::support::*;

const SEEDS: u64 = 40;

#[derive(Clone, Copy)]
struct Traits {
    hides_aborted: bool,
    is_compacted: bool,
    has_huge: bool,
}

/// One partition as the application should see it.
struct Expected {
    offsets: Vec<i64>,
    /// The index of the next one.
    next: usize,
    is_paused: bool,
}

impl Expected {
    fn due(&self) -> Option<i64> {
        self.offsets.get(self.next).copied()
    }

    fn seek(&mut self, to: i64) {
        self.next = self.offsets.partition_point(|it| *it < to);
    }
}

/// A history that ends with a plain batch, and the offsets of its records that are not hidden.
fn history(random: &mut Rng, traits: Traits) -> (History, Vec<i64>) {
    let Traits { hides_aborted, is_compacted, has_huge } = traits;
    let (mut history, mut visible) = (History::default(), Vec::new());
    let mut open: [Vec<i64>; 3] = Default::default();
    let (steps, widest) = (random.usize(10..80), [10, 3000, 12_000][random.usize(..3)]);
    for step in 0..steps + 4 {
        // Some batches are larger than the smallest budget.
        let is_huge = has_huge && random.u8(..15) == 0;
        history.width = random.usize(..if is_huge { 300_000 } else { widest });
        history.epoch += i32::from(random.u8(..30) == 0);
        if is_compacted && step > 0 && random.u8(..4) == 0 {
            history.cleaned = random.i64(1..9);
        }
        let (producer, action) = match step.checked_sub(steps) {
            Some(closing) => (closing % 3, 6),
            None => (random.usize(..3), random.u8(..7)),
        };
        let (start, count) = (history.end(), random.i64(1..6));
        if action == 6 && !open[producer].is_empty() {
            let is_aborted = random.bool();
            let outcome = if is_aborted { ControlType::ABORT } else { ControlType::COMMIT };
            history.end_transaction(producer as i64, outcome);
            visible.extend(open[producer].drain(..).filter(|_| !(is_aborted && hides_aborted)));
        } else if (3..6).contains(&action) {
            history.append_in_transaction(producer as i64, count);
            open[producer].extend(start..start + count);
        } else {
            history.append(count);
            visible.extend(start..start + count);
        }
    }
    visible.sort_unstable();
    (history, visible)
}

/// Uploads segments with overlaps and gaps, and returns where the first gap starts, or they end.
fn upload(random: &mut Rng, bucket: &Bucket, index: i32, history: &History, whole: bool) -> i64 {
    let batches = &history.batches;
    let last = if whole { batches.len() } else { random.usize(1..=batches.len()) };
    let (mut from, mut covered, mut first_gap) = (0, 0, None);
    while from < last {
        let to = random.usize(from + 1..=last.min(from + 25));
        if from > covered {
            first_gap.get_or_insert(covered);
        }
        if from == 0 || whole || random.u8(..5) > 0 {
            bucket.upload(index, history, batches[from].0.start..batches[to - 1].0.end);
            covered = covered.max(to);
        } else if to == last {
            break;
        }
        // A last batch that follows a hole and reaches past the next base is taken for damage.
        let may_overlap = to < 2 || batches[to - 2].0.end == batches[to - 1].0.start;
        from = if may_overlap && random.u8(..4) == 0 { random.usize(from + 1..=to) } else { to };
    }
    batches[first_gap.unwrap_or(covered) - 1].0.end
}

/// Appends the history, with an election wherever its epoch rises.
fn replicate(cluster: &Cluster, index: i32, history: &History) {
    let mut epoch = LeaderEpoch(0);
    for (_, bytes) in &history.batches {
        while RawBatch::parse(bytes).unwrap().unwrap().leader_epoch() > Some(epoch) {
            epoch = cluster.move_leader(TOPIC, index, 1);
        }
        cluster.append_raw(TOPIC, index, bytes);
    }
}

async fn run(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let modes = [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst, ArchiveMode::ArchiveOnly];
    let (mode, count) = (modes[random.usize(..5) % 3], random.i32(1..6));
    let (hides_aborted, is_compacted) = (random.u8(..4) > 0, random.u8(..3) == 0);
    let has_huge = random.u8(..5) == 0;
    let traits = Traits { hides_aborted, is_compacted, has_huge };
    let bucket = Bucket::of(&History::default(), &[]);
    let cluster = Cluster::builder().brokers(2).start().unwrap();
    cluster.create_topic(TOPIC, count as usize);
    let (mut partitions, mut covered) = (Vec::new(), Vec::new());
    for index in 0..count {
        let (history, offsets) = history(&mut random, traits);
        let whole = mode == ArchiveMode::ArchiveOnly;
        covered.push(upload(&mut random, &bucket, index, &history, whole));
        replicate(&cluster, index, &history);
        cluster.delete_records(TOPIC, index, random.i64(0..=covered[index as usize]));
        partitions.push(Expected { offsets, next: 0, is_paused: false });
    }

    let budget = [1, 2, 16][random.usize(..3)] << 20;
    let builder = bucket.with(&cluster).archive_mode(mode).archive_compacted(is_compacted);
    let builder = builder.memory(budget).reset_policy(ResetPolicy::Fail);
    let builder = builder.partition_max_bytes([1, 1 << 20][random.usize(..2)]);
    let builder = if hides_aborted { committed_only(builder) } else { builder };
    let mut consumer = open(builder, Start::Beginning, Stop::Never).await;
    let (mut stream, mut held, mut whims) = (None, VecDeque::new(), 25);
    let most_held = if has_huge { 0 } else { budget >> 21 };
    while partitions.iter().any(|it| it.due().is_some()) {
        let index = random.i32(0..count);
        let (name, expected) = (part(index), &mut partitions[index as usize]);
        let is_whim = whims > 0 && random.bool();
        whims -= i32::from(is_whim);
        match is_whim.then(|| random.u8(..8)) {
            Some(0 | 1) => {
                let to = random.i64(0..=expected.offsets[expected.offsets.len() - 1]);
                let start = if random.bool() { Offset(to).into() } else { at_time(to) };
                consumer.seek(&name, start).unwrap();
                expected.seek(to);
            }
            Some(2) => {
                consumer.pause(&name).unwrap();
                expected.is_paused = true;
            }
            Some(3) if stream.take().is_none() => stream = Some(consumer.split(&name).unwrap()),
            Some(4) => _ = cluster.move_leader(TOPIC, index, random.i32(1..=2)),
            Some(5) => {
                let start = cluster.first_offset(TOPIC, index).0;
                cluster.delete_records(TOPIC, index, random.i64(start..=covered[index as usize]));
            }
            Some(6) => held.clear(),
            _ if expected.is_paused => {
                consumer.resume(&name).unwrap();
                expected.is_paused = false;
            }
            _ if expected.due().is_none() => {}
            _ => {
                let split = async { stream.as_mut()?.next().await.transpose() };
                let chunk = tokio::select! {
                    chunk = consumer.next() => chunk.transpose().unwrap(),
                    Some(chunk) = split => chunk,
                    () = tokio::time::sleep(GIVE_UP) => panic!("seed {seed} hangs: {:?}", consumer.stats()),
                };
                let chunk = chunk.unwrap_or_else(|error| panic!("seed {seed}, {mode:?}: {error}"));
                judge(&consumer, &chunk, &mut partitions, seed);
                held.push_back(chunk);
                held.drain(..held.len().saturating_sub(most_held));
            }
        }
    }
    assert!(has_huge || consumer.stats().budget.peak <= budget, "seed {seed}");
}

fn at_time(offset: i64) -> Start {
    Start::Timestamp(EPOCH_MS + offset)
}

fn judge(consumer: &Consumer, chunk: &Chunk, partitions: &mut [Expected], seed: u64) {
    let expected = &mut partitions[chunk.partition().0 as usize];
    assert!(!expected.is_paused, "seed {seed}");
    for offset in offsets(chunk) {
        assert_eq!(Some(offset), expected.due(), "seed {seed}, {}", chunk.partition());
        expected.next += 1;
    }
    consumer.mark_done(chunk.position());
    for (index, expected) in (0..).zip(partitions) {
        let position = consumer.position(&part(index)).map_or(0, |it| it.0);
        assert!(expected.due().is_none_or(|due| position <= due), "seed {seed}, partition {index}");
    }
}

/// `KLAMM_SEEDS=1000` runs more, and `KLAMM_SEED=7` only that one.
#[tokio::test]
async fn whatever_the_application_does_it_gets_the_history() {
    let number = |name| env::var(name).ok().map(|it| it.parse::<u64>().unwrap());
    let all = 0..number("KLAMM_SEEDS").unwrap_or(SEEDS);
    for seed in number("KLAMM_SEED").map_or(all, |seed| seed..seed + 1) {
        run(seed).await;
    }
}
