//! Operation sequences on two buffer pools and their budget.
//!
//! After each one the books must match what is held, the limit must hold, no two live buffers may
//! overlap, and a release must have woken the task that was waiting.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use arbitrary::{Result, Unstructured};
use klamm_pool::{Budget, Buffer, BufferPool, Lease, Reservation};

/// The checks after each operation walk everything that is held.
const MAX_OPERATIONS: usize = 256;

/// Runs one input.
pub fn run(data: &[u8]) {
    // Running out of input is the only error, and ends the run like any other.
    let _ = play(&mut Unstructured::new(data));
}

fn play(input: &mut Unstructured<'_>) -> Result<()> {
    let budget = Budget::new(size(input)? * 4);
    let pools = [Pool::new(&budget, input)?, Pool::new(&budget, input)?];
    let task = Arc::new(Task::default());
    let mut world = World { budget, pools, task, held: Vec::new(), next_fill: 0 };
    for _ in 0..MAX_OPERATIONS {
        if input.is_empty() {
            break;
        }
        world.step(input)?;
        world.check();
    }
    world.finish();
    Ok(())
}

fn size(input: &mut Unstructured<'_>) -> Result<usize> {
    input.arbitrary::<u16>().map(usize::from)
}

struct World {
    budget: Budget,
    pools: [Pool; 2],
    task: Arc<Task>,
    held: Vec<Held>,
    next_fill: u8,
}

struct Pool {
    handle: BufferPool,
    ceiling: usize,
}

enum Held {
    Buffer(Buffer, Rc<Loan>),
    Lease(Lease, Rc<Loan>),
    Reservation(Reservation),
}

/// One lent buffer, shared as its leases are.
struct Loan {
    addresses: Range<usize>,
    is_overdraft: bool,
    /// The value of every filled byte.
    fill: u8,
}

#[derive(Default)]
struct Task {
    waiting: AtomicBool,
}

impl World {
    fn step(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
        let (operation, target) = (input.int_in_range(0..=7)?, input.arbitrary::<u8>()?.into());
        let pool = target % self.pools.len();
        match operation {
            0 | 1 => self.get(pool, size(input)?),
            2 | 3 => self.release(target),
            4 => self.share(target, input)?,
            5 => self.held.extend(self.budget.try_reserve(size(input)?).map(Held::Reservation)),
            6 => self.pools[pool].handle.trim(),
            _ => self.pools[pool] = Pool::new(&self.budget, input)?,
        }
        Ok(())
    }

    fn get(&mut self, pool: usize, len: usize) {
        let (pool, before) = (&self.pools[pool], self.budget.stats());
        let waker = Waker::from(self.task.clone());
        let Poll::Ready(mut buffer) = pool.handle.poll_get(&mut Context::from_waker(&waker), len)
        else {
            assert!(!self.held.is_empty(), "it waits for a release that cannot come");
            let mut expected = before;
            expected.waiting = 1;
            assert_eq!(self.budget.stats(), expected);
            self.task.waiting.store(true, Ordering::Relaxed);
            return;
        };
        assert!(buffer.is_empty() && buffer.capacity() >= len);

        let in_use = self.budget.stats().in_use;
        let is_overdraft = in_use == before.in_use;
        assert!(if is_overdraft { buffer.capacity() == len } else { in_use <= pool.ceiling });

        let fill = self.next_fill;
        self.next_fill = fill.wrapping_add(1);
        buffer.spare_mut().fill(fill);
        buffer.advance(len);
        let start = buffer.as_ptr().addr();
        let loan = Loan { addresses: start..start + buffer.capacity(), is_overdraft, fill };
        self.held.push(Held::Buffer(buffer, Rc::new(loan)));
    }

    fn release(&mut self, target: usize) {
        let Some(held) = self.take(target) else { return };
        let last = held.loan().is_none_or(|(_, loan)| Rc::strong_count(loan) == 1);
        let releases = self.budget.stats().releases;
        drop(held);
        assert_eq!(self.budget.stats().releases, releases + u64::from(last));
        assert!(!last || !self.task.waiting.load(Ordering::Relaxed), "a wake-up was lost");
    }

    fn share(&mut self, target: usize, input: &mut Unstructured<'_>) -> Result<()> {
        match self.take(target) {
            Some(Held::Buffer(buffer, loan)) => self.held.push(Held::Lease(buffer.freeze(), loan)),
            Some(Held::Lease(lease, loan)) => {
                let range = size(input)? % (lease.len() + 1)..lease.len();
                let part = lease.slice(range.clone());
                assert!(part.is_empty() || std::ptr::eq(&*part, &lease[range]));
                self.held.extend([Held::Lease(lease, loan.clone()), Held::Lease(part, loan)]);
            }
            other => self.held.extend(other),
        }
        Ok(())
    }

    fn take(&mut self, target: usize) -> Option<Held> {
        target.checked_rem(self.held.len()).map(|index| self.held.remove(index))
    }

    fn check(&self) {
        let mut loans = Vec::new();
        for (bytes, loan) in self.held.iter().filter_map(Held::loan) {
            assert!(bytes.first().into_iter().chain(bytes.last()).all(|&byte| byte == loan.fill));
            loans.extend((!loan.addresses.is_empty()).then_some(loan));
        }
        loans.sort_by_key(|loan| loan.addresses.start);
        loans.dedup_by(|a, b| Rc::ptr_eq(a, b));
        assert!(loans.windows(2).all(|pair| pair[0].addresses.end <= pair[1].addresses.start));

        let lent = |is_overdraft| -> usize {
            let matching = loans.iter().filter(|loan| loan.is_overdraft == is_overdraft);
            matching.map(|loan| loan.addresses.len()).sum()
        };
        let reserved: usize = self.held.iter().map(Held::reserved).sum();
        let stats = self.budget.stats();
        assert_eq!((stats.in_use, stats.overdrawn), (lent(false) + reserved, lent(true)));
        assert_eq!(
            stats.idle,
            self.pools.iter().map(|pool| pool.handle.stats().idle_bytes).sum::<usize>()
        );
        assert!(stats.in_use + stats.idle <= stats.limit);
        assert!(stats.in_use + stats.overdrawn <= stats.peak);
    }

    fn finish(mut self) {
        self.held.clear();
        for pool in &self.pools {
            pool.handle.trim();
            pool.handle.trim();
        }
        let stats = self.budget.stats();
        assert_eq!((stats.in_use, stats.idle, stats.overdrawn), (0, 0, 0));
    }
}

impl Pool {
    fn new(budget: &Budget, input: &mut Unstructured<'_>) -> Result<Self> {
        let (headroom, overdraft_above) = (size(input)?, size(input)?);
        let builder = BufferPool::builder(budget).headroom(headroom);
        let handle = builder.overdraft_above(overdraft_above).build();
        Ok(Self { handle, ceiling: budget.limit().saturating_sub(headroom) })
    }
}

impl Held {
    fn loan(&self) -> Option<(&[u8], &Rc<Loan>)> {
        match self {
            Self::Buffer(buffer, loan) => Some((buffer, loan)),
            Self::Lease(lease, loan) => Some((lease, loan)),
            Self::Reservation(_) => None,
        }
    }

    fn reserved(&self) -> usize {
        if let Self::Reservation(reservation) = self { reservation.bytes() } else { 0 }
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.waiting.store(false, Ordering::Relaxed);
    }
}
