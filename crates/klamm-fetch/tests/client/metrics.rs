//! The `metrics` feature.

use std::time::Duration;

use metrics_util::debugging::{DebugValue, DebuggingRecorder};

use crate::support::*;

#[tokio::test]
async fn the_counters_are_published_under_the_clients_id() {
    let recorder = DebuggingRecorder::new();
    let _local = metrics::set_default_local_recorder(&recorder);
    let cluster = cluster(1);
    fill(&cluster, 0, 7);
    let mut client = connect(&cluster, to_end()).await;
    drain(&mut client).await;
    client.close(Duration::MAX).await;

    let published = recorder.snapshotter().snapshot().into_vec();
    let (key, .., value) =
        published.iter().find(|(key, ..)| key.key().name() == "klamm_records_total").unwrap();
    assert_eq!(key.key().labels().map(|label| label.value()).collect::<Vec<_>>(), ["klamm"]);
    assert_eq!(*value, DebugValue::Counter(7));
}
