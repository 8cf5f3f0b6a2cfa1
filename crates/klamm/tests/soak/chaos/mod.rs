//! The schedule of faults. Each target has a thread, so that faults overlap.

mod fault;
mod targets;

use std::fs::File;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;
use xtask::lab::Network;

pub(crate) use self::fault::{Fault, Kind};
pub(crate) use self::targets::{Brokers, Target};

struct Schedule<'a> {
    network: &'a Network,
    end: Instant,
    journal: File,
    has_failed: AtomicBool,
}

/// Returns the faults that took effect, once all are healed. On a slow machine it runs past
/// `length` to finish the first round.
pub(crate) fn run(
    targets: Vec<&mut dyn Target>,
    network: &Network,
    seed: u64,
    length: Duration,
    journal: &Path,
) -> Vec<Fault> {
    let (end, journal) = (Instant::now() + length, File::create(journal).unwrap());
    let schedule = &Schedule { network, end, journal, has_failed: AtomicBool::new(false) };
    let mut random = Rng::with_seed(seed);
    thread::scope(|scope| {
        let threads = Vec::from_iter(targets.into_iter().map(|target| {
            let random = random.fork();
            scope.spawn(move || {
                panic::catch_unwind(AssertUnwindSafe(|| schedule.harass(target, random)))
                    .inspect_err(|_| schedule.has_failed.store(true, Ordering::Relaxed))
            })
        }));
        let outcomes = threads.into_iter().map(|thread| thread.join().unwrap());
        outcomes.flat_map(|it| it.unwrap_or_else(|why| panic::resume_unwind(why))).collect()
    })
}

impl Schedule<'_> {
    fn harass(&self, target: &mut dyn Target, mut random: Rng) -> Vec<Fault> {
        let (mut faults, mut kinds) = (Vec::new(), Kind::ALL);
        for round in 0.. {
            random.shuffle(&mut kinds);
            for kind in kinds {
                thread::sleep(Duration::from_millis(random.u64(4_000..12_000)));
                let is_over = round > 0 && Instant::now() >= self.end;
                if is_over || self.has_failed.load(Ordering::Relaxed) {
                    return faults;
                }
                let victim = target.choose(kind, round, random.usize(..));
                let fault = Fault { target: target.name(), victim: target.name_of(victim), kind };
                let length = kind.length(&mut random);
                self.announce(&fault, length);
                if self.inflict(kind, length, target, victim) {
                    faults.push(fault);
                }
                target.recover(victim);
            }
        }
        faults
    }

    /// Returns false for a cut that met no connection.
    fn inflict(
        &self,
        kind: Kind,
        length: Duration,
        target: &mut dyn Target,
        victim: usize,
    ) -> bool {
        match kind {
            Kind::Kill => {
                target.kill(victim);
                thread::sleep(length);
                target.restart(victim);
            }
            Kind::ShortPause | Kind::LongPause => {
                target.pause(victim);
                thread::sleep(length);
                target.resume(victim);
            }
            Kind::Cut(cut) => {
                let party = target.party(victim, cut);
                self.network.cut(&party, cut);
                thread::sleep(length);
                return self.network.heal(&party) > 0;
            }
        }
        true
    }

    /// With the time in UTC, to match the clients' logs.
    fn announce(&self, fault: &Fault, length: Duration) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let time = format!("{:02}:{:02}:{:02}", now / 3600 % 24, now / 60 % 60, now % 60);
        let line = format!("{time} {}: {} for {length:.1?}\n", fault.victim, fault.kind.name());
        print!("{line}");
        (&self.journal).write_all(line.as_bytes()).unwrap();
    }
}
