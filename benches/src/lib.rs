//! The data that the benchmarks share.

/// Records in a batch: 140 of [`events`] fill the Java producer's default 16 KiB.
pub const BATCH_RECORDS: usize = 140;

/// Seeded keys of 8 bytes with JSON-like values of 100, which compress about as real events do.
pub fn events(count: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
    const ACTIONS: [&str; 6] = ["view", "click", "add_to_cart", "purchase", "search", "share"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut event = |n: usize| {
        let key = random.u32(10_000_000..11_000_000).to_string();
        let mut value = format!(
            r#"{{"user":{},"action":"{}","item":"{:08x}","price":{},"at":{},"region":"eu-west-{}"}}"#,
            random.u32(..1_000_000),
            ACTIONS[random.usize(..ACTIONS.len())],
            random.u32(..),
            random.u32(..10_000),
            1_700_000_000_000 + n as u64,
            random.u8(..3),
        )
        .into_bytes();
        value.resize(100, b' ');
        (key.into_bytes(), value)
    };
    (0..count).map(&mut event).collect()
}
