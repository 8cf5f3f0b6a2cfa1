//! Which errors a reading command sits out.

use std::collections::BTreeSet;

use klamm::{Error, ErrorKind, TopicPartition};

/// What has gone wrong since the last records came.
#[derive(Debug, Default)]
pub(crate) struct Patience {
    stalled: BTreeSet<TopicPartition>,
}

impl Patience {
    /// Reports an error that can pass, and returns any other. A stall may never pass, so a partition's
    /// second one ends the run, though not while others are still being read.
    pub(crate) fn tolerate(&mut self, error: Error) -> Result<(), Error> {
        let stalled = error.partition().filter(|_| error.kind() == ErrorKind::Stalled);
        if !error.is_retriable() || stalled.is_some_and(|it| !self.stalled.insert(it.clone())) {
            return Err(error);
        }
        tracing::warn!("{error}; retrying");
        Ok(())
    }

    pub(crate) fn note_records(&mut self) {
        self.stalled.clear();
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::time::Duration;

    use klamm::{Assignment, Consumer, Offset, Start, Stop};
    use klamm_testkit::{ApiKey, Cluster};

    use super::*;

    /// Has `read` read a topic whose broker claims records at the end that it never sends.
    pub(crate) async fn stall<T>(read: impl AsyncFnOnce(Consumer) -> T) -> T {
        let cluster = Cluster::start().unwrap();
        cluster.create_topic("t", 1);
        cluster.append("t", 0, (0..77).map(|_| "value"));
        cluster.on_next(ApiKey::FETCH).always().edit_reply(|reply| {
            let ends = |offset: i64| [offset.to_be_bytes(); 2].concat();
            if let Some(at) = reply.windows(16).position(|it| it == ends(77)) {
                reply[at..at + 16].copy_from_slice(&ends(99));
            }
        });
        let topic = Assignment::topic("t").start(Start::End).stop(Stop::Offset(Offset(99)));
        let builder = Consumer::builder(cluster.bootstrap()).assign([topic]);
        let consumer = builder.fetch_max_wait(Duration::ZERO).connect().await.unwrap();
        let pass_time = async {
            for _ in 0..200 {
                let next = cluster.request_count(ApiKey::FETCH) + 1;
                cluster.until_requests(ApiKey::FETCH, next).await;
                tokio::time::pause();
                tokio::time::advance(Duration::from_secs(1)).await;
                tokio::time::resume();
            }
        };
        tokio::select! {
            outcome = read(consumer) => outcome,
            () = pass_time => panic!("it waits for ever"),
        }
    }

    #[tokio::test]
    async fn a_second_stall_ends_the_run_unless_records_came_between() {
        let error = stall(async |mut consumer| consumer.next().await.unwrap_err()).await;
        let mut patience = Patience::default();
        patience.tolerate(error.clone()).unwrap();
        patience.note_records();
        patience.tolerate(error.clone()).unwrap();
        assert_eq!(patience.tolerate(error).unwrap_err().kind(), ErrorKind::Stalled);
    }
}
