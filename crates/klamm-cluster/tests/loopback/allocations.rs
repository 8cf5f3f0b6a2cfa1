//! What a cycle of request and reply costs.

use klamm_cluster::Tls;
use tokio::runtime::{Builder, Runtime};

use crate::support::{Broker, SaslListener, cycle, plain};

const TINY: usize = 64;
const LARGE: usize = 4 << 20;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// Allocations per cycle, on a SASL connection whose session has an end.
fn count(broker: &Broker, tls: Option<Tls>, len: usize) -> f64 {
    const CYCLES: u32 = 10;
    broker.script().sasl = Some(SaslListener { lifetime_ms: 3_600_000, ..SaslListener::default() });
    let (runtime, mut frame) = (runtime(), vec![0; len]);
    let mut connection = runtime.block_on(broker.connection(tls, Some(plain())));
    let mut run = || {
        runtime.block_on(async {
            for _ in 0..CYCLES {
                cycle(&mut connection, &mut frame).await.unwrap();
            }
        });
    };
    run();
    let each = klamm_malloc_count::on_this_thread(run).1 as f64 / f64::from(CYCLES);
    println!("{each} allocations for a reply of {len} bytes");
    each
}

#[test]
fn plain_text_allocates_nothing() {
    let broker = Broker::start(Default::default());
    assert_eq!([TINY, LARGE].map(|len| count(&broker, None, len)), [0.0, 0.0]);
}

#[cfg(feature = "tls")]
#[test]
fn tls_allocates_about_once_for_each_record() {
    let ca = crate::support::Authority::new("ca");
    assert!(count(&ca.broker(), Some(ca.trusted()), TINY) <= 2.0);
    // rustls also shrinks and regrows its buffer, but only at the two ends of a reply.
    let records = (LARGE / (16 << 10)) as f64;
    assert!(count(&ca.broker(), Some(ca.trusted()), LARGE) <= records + 16.0);
}
