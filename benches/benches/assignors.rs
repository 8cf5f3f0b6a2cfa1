//! Assigning 10,000 partitions to 1,000 members.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use fastrand::Rng;
use klamm_group::{Assignor, Subscriber};

const PARTITIONS: usize = 10_000;
const MEMBERS: usize = 1_000;

type Counts = BTreeMap<String, usize>;

/// Which topics the members want.
#[derive(Clone, Copy)]
enum Taste {
    /// All of them.
    Equal,
    /// Every other member wants only the first half.
    Halves,
    /// Each wants a random half.
    Random,
    /// Each wants one to three, mostly early ones, so that loads cannot be even.
    Skewed,
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .configure_from_args();
    scenarios(&mut criterion, "equal", Taste::Equal, 1);
    for topics in [100, 500] {
        scenarios(&mut criterion, "equal", Taste::Equal, topics);
        scenarios(&mut criterion, "halves", Taste::Halves, topics);
        scenarios(&mut criterion, "random", Taste::Random, topics);
        scenarios(&mut criterion, "skewed", Taste::Skewed, topics);
    }
    criterion.final_summary();
}

fn scenarios(criterion: &mut Criterion, name: &str, taste: Taste, topics: usize) {
    let counts: Counts = (0..topics).map(|n| (topic(n), PARTITIONS / topics)).collect();
    let mut group = criterion.benchmark_group(format!("assignors/{name}/{topics}_topics"));
    group.sampling_mode(SamplingMode::Flat);
    let mut run = |assignor: Assignor, event: &str, members: &[Subscriber]| {
        group.bench_function(BenchmarkId::new(assignor.name(), event), |b| {
            b.iter(|| assignor.assign(black_box(members), &counts));
        });
    };

    // The eager assignors ignore what is owned, so one event says it all.
    let fresh = members(taste, topics, MEMBERS);
    run(Assignor::Range, "fresh", &fresh);
    run(Assignor::RoundRobin, "fresh", &fresh);

    let sticky = Assignor::CooperativeSticky;
    run(sticky, "fresh", &fresh);

    let mut joined = fresh.clone();
    settle(&mut joined[1..], &counts);
    run(sticky, "one_joins", &joined);

    let mut left = members(taste, topics, MEMBERS + 1);
    settle(&mut left, &counts);
    run(sticky, "one_leaves", &left[1..]);

    let mut doubled = fresh.clone();
    settle(&mut doubled[..MEMBERS / 2], &counts);
    run(sticky, "half_join", &doubled);

    if !matches!(taste, Taste::Equal) {
        let mut changed = members(Taste::Equal, topics, MEMBERS);
        settle(&mut changed, &counts);
        for (member, wish) in changed.iter_mut().zip(fresh) {
            member.topics = wish.topics;
        }
        run(sticky, "resubscribed", &changed);
    }
}

fn members(taste: Taste, topics: usize, count: usize) -> Vec<Subscriber> {
    let mut random = Rng::with_seed(1);
    let member = |n: usize| {
        let wanted: Vec<_> = match taste {
            Taste::Halves if n % 2 == 1 => (0..topics / 2).collect(),
            Taste::Equal | Taste::Halves => (0..topics).collect(),
            Taste::Random => (0..topics).filter(|_| random.bool()).collect(),
            Taste::Skewed => {
                (0..=n % 3).map(|_| (random.f64().powi(3) * topics as f64) as usize).collect()
            }
        };
        Subscriber::new(format!("consumer-{n:04}"), wanted.into_iter().map(topic))
    };
    (0..count).map(member).collect()
}

fn topic(n: usize) -> String {
    format!("events-{n:03}")
}

/// Lets the members own what they get as a new group.
fn settle(members: &mut [Subscriber], counts: &Counts) {
    let shares = Assignor::CooperativeSticky.assign(members, counts);
    for (member, share) in members.iter_mut().zip(shares) {
        member.owned = share;
        member.generation = Some(1);
    }
}
