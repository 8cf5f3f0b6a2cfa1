//! Random operations on two pools and their budget, against the documented rules on plain lists.

use std::collections::HashMap;

use klamm_pool::{Budget, BufferPool, Lease, Reservation};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::KIB;

const LIMIT: usize = 128 * KIB;
const CEILING: [usize; 2] = [90 * KIB, LIMIT];
const OVERDRAFT_ABOVE: [usize; 2] = [usize::MAX, 38 * KIB];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_pools_follow_the_model(ops in prop::collection::vec(op(), 0..200)) {
        let mut both = Both::new();
        for op in ops {
            both.apply(op);
            both.compare();
        }
    }
}

#[derive(Debug, Clone)]
enum Op {
    Get { pool: usize, len: usize },
    Return(usize),
    Reserve(usize),
    Release,
    Trim { pool: usize },
}

fn op() -> impl Strategy<Value = Op> {
    let len = prop_oneof![4 => 0..10 * KIB, 2 => 0..50 * KIB, 1 => 0..150 * KIB];
    prop_oneof![
        6 => (0..2usize, len.clone()).prop_map(|(pool, len)| Op::Get { pool, len }),
        6 => (0..64usize).prop_map(Op::Return),
        1 => len.prop_map(Op::Reserve),
        1 => Just(Op::Release),
        1 => (0..2usize).prop_map(|pool| Op::Trim { pool }),
    ]
}

struct Both {
    budget: Budget,
    pools: [BufferPool; 2],
    /// Each with the model's view of it, and the length that was asked for.
    leases: Vec<(Lease, Slot, usize)>,
    reservations: Vec<Reservation>,
    model: Model,
}

impl Both {
    fn new() -> Self {
        let budget = Budget::new(LIMIT);
        let pools = [0, 1].map(|pool| {
            let builder = BufferPool::builder(&budget).headroom(LIMIT - CEILING[pool]);
            builder.overdraft_above(OVERDRAFT_ABOVE[pool]).build()
        });
        Self { budget, pools, leases: vec![], reservations: vec![], model: Model::default() }
    }

    fn apply(&mut self, op: Op) {
        match op {
            Op::Get { pool, len } => self.get(pool, len),
            Op::Return(index) if !self.leases.is_empty() => {
                let (_, slot, len) = self.leases.swap_remove(index % self.leases.len());
                self.model.put(slot, len);
            }
            Op::Return(_) => {}
            Op::Reserve(bytes) => {
                let reservation = self.budget.try_reserve(bytes);
                assert_eq!(reservation.is_some(), self.model.charge(bytes, LIMIT));
                self.reservations.extend(reservation);
            }
            Op::Release => self.model.in_use -= self.reservations.pop().map_or(0, |r| r.bytes()),
            Op::Trim { pool } => {
                self.pools[pool].trim();
                self.model.trim(pool);
                let out = self.leases.iter_mut().filter(|(_, slot, _)| slot.pool == pool);
                out.for_each(|(_, slot, _)| slot.needed = false);
            }
        }
    }

    fn get(&mut self, pool: usize, len: usize) {
        let (buffer, slot) = (self.pools[pool].try_get(len), self.model.get(pool, len));
        assert_eq!(buffer.is_some(), slot.is_some());
        let (Some(buffer), Some(mut slot)) = (buffer, slot) else { return };
        assert_eq!((buffer.capacity(), buffer.len()), (slot.capacity, 0));
        assert_eq!(buffer.as_ptr(), *slot.address.get_or_insert(buffer.as_ptr()));
        self.leases.push((buffer.freeze(), slot, len));
    }

    fn compare(&self) {
        let (stats, model) = (self.budget.stats(), &self.model);
        assert!(stats.in_use + stats.idle <= LIMIT);
        assert_eq!(stats.in_use, model.in_use);
        assert_eq!(stats.overdrawn, model.overdraft.iter().flatten().sum());
        for pool in 0..2 {
            let idle = model.idle.iter().filter(|slot| slot.pool == pool);
            assert_eq!(self.pools[pool].stats().idle_bytes, idle.map(|slot| slot.capacity).sum());
        }
    }
}

#[derive(Default)]
struct Model {
    in_use: usize,
    /// The last one returned comes first.
    idle: Vec<Slot>,
    overdraft: [Option<usize>; 2],
    clock: u64,
    last_return: HashMap<(usize, usize), u64>,
}

#[derive(Default)]
struct Slot {
    pool: usize,
    capacity: usize,
    address: Option<*const u8>,
    is_overdraft: bool,
    needed: bool,
}

impl Model {
    fn get(&mut self, pool: usize, len: usize) -> Option<Slot> {
        let mut sizes = (0..).flat_map(|doubling| [4, 5, 6, 7].map(|kib| (kib * KIB) << doubling));
        let rounded = sizes.find(|&size| size >= len).unwrap();
        let ceiling = CEILING[pool];

        let usable = self.idle.iter().enumerate().filter(|(_, slot)| {
            let after = self.in_use + slot.capacity;
            let allowed = after <= ceiling / 2 || after <= ceiling && slot.capacity <= 2 * rounded;
            slot.pool == pool && slot.capacity >= len && allowed
        });
        if let Some((index, slot)) = usable.min_by_key(|(_, slot)| slot.capacity) {
            self.in_use += slot.capacity;
            return Some(self.idle.remove(index));
        }
        if self.charge(rounded, ceiling) {
            return Some(Slot { pool, capacity: rounded, ..Slot::default() });
        }
        if self.overdraft[pool].is_none() && (rounded > ceiling || len > OVERDRAFT_ABOVE[pool]) {
            self.overdraft[pool] = Some(len);
            return Some(Slot { pool, capacity: len, is_overdraft: true, ..Slot::default() });
        }
        None
    }

    fn charge(&mut self, bytes: usize, ceiling: usize) -> bool {
        if self.in_use + bytes > ceiling {
            return false;
        }
        self.in_use += bytes;
        while self.in_use + self.idle.iter().map(|slot| slot.capacity).sum::<usize>() > LIMIT {
            let age = |slot: &Slot| self.last_return[&(slot.pool, slot.capacity)];
            let coldest = (0..self.idle.len()).min_by_key(|&index| age(&self.idle[index]));
            self.idle.remove(coldest.unwrap());
        }
        true
    }

    fn put(&mut self, mut slot: Slot, len: usize) {
        if slot.is_overdraft {
            self.overdraft[slot.pool] = None;
            return;
        }
        slot.needed |= slot.capacity == 4 * KIB || 4 * len >= slot.capacity;
        self.in_use -= slot.capacity;
        self.clock += 1;
        self.last_return.insert((slot.pool, slot.capacity), self.clock);
        self.idle.insert(0, slot);
    }

    fn trim(&mut self, pool: usize) {
        self.idle.retain_mut(|slot| slot.pool != pool || std::mem::take(&mut slot.needed));
    }
}
