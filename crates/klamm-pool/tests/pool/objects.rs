//! What an object pool keeps.

use klamm_pool::{ObjectPool, Pooled};

const INLINE: usize = size_of::<Vec<u64>>();

fn list(pool: &ObjectPool<Vec<u64>>, capacity: usize) -> Pooled<Vec<u64>> {
    let mut list = pool.get();
    list.reserve_exact(capacity);
    list
}

#[test]
fn an_object_that_would_pass_the_limit_is_dropped() {
    let pool = ObjectPool::new(2 * INLINE + 800);
    drop([60, 41, 40].map(|capacity| list(&pool, capacity)));
    assert_eq!(pool.stats().idle_bytes, 2 * INLINE + 800);

    let lists = [pool.get(), pool.get(), pool.get()];
    assert_eq!(lists.each_ref().map(|list| list.capacity()), [40, 60, 0]);
    assert_eq!(pool.stats().idle_bytes, 0);
}

#[test]
fn empty_objects_are_bounded_too() {
    let pool = ObjectPool::new(3 * INLINE);
    drop([0; 10].map(|capacity| list(&pool, capacity)));
    let _again = [0; 10].map(|capacity| list(&pool, capacity));
    assert_eq!(pool.stats().hits, 3);
}

#[test]
fn trim_drops_the_objects_that_went_unused() {
    let pool = ObjectPool::new(1 << 20);
    drop([10, 20, 30].map(|capacity| list(&pool, capacity)));
    pool.trim();
    assert_eq!(pool.stats().idle_bytes, 3 * INLINE + 60 * 8);

    drop(pool.get());
    pool.trim();
    assert_eq!(pool.stats().idle_bytes, INLINE + 30 * 8);
    pool.trim();
    assert_eq!(pool.stats().idle_bytes, 0);
}

#[test]
fn clearing_an_object_may_return_others_to_the_same_pool() {
    #[derive(Default)]
    struct Tree(Vec<Pooled<Tree>>);

    impl klamm_pool::Recycle for Tree {
        fn clear(&mut self) {
            self.0.clear();
        }

        fn heap_bytes(&self) -> usize {
            self.0.heap_bytes()
        }
    }

    let pool = ObjectPool::<Tree>::new(1 << 20);
    pool.get().0.push(pool.get());
    let _both = [pool.get(), pool.get()];
    assert_eq!((pool.stats().hits, pool.stats().misses), (2, 2));
}
