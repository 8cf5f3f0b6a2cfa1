//! The task that talks to one broker.

use std::sync::Arc;

use klamm_cluster::{Cluster, Connection, Error};
use klamm_pool::Buffer;
use tokio::task::coop::unconstrained;

use super::{Shared, now};
use crate::machine::LinkId;

pub(super) async fn run(shared: Arc<Shared>, cluster: Cluster, id: LinkId) {
    while let Some(address) = shared.until(|it, waker, now| it.poll_connect(id, waker, now)).await {
        let served = match cluster.open(&address).await {
            Ok(connection) => serve(&shared, id, connection).await,
            Err(error) => Err(error),
        };
        match served {
            Ok(()) => return,
            Err(error) => shared.lock().handle_failure(id, error, now()),
        }
    }
}

async fn serve(shared: &Shared, id: LinkId, mut connection: Connection) -> Result<(), Error> {
    shared.lock().handle_round_trip(id, now());
    loop {
        let outbox = connection.outbox();
        let request = shared.until(|it, waker, now| it.poll_request(id, outbox, waker, now)).await;
        let Some(wait) = request.transpose()? else { return Ok(()) };
        // With no yield since the last reply, this is on the wire before a reader on this thread runs.
        unconstrained(connection.send()).await?;

        let len = connection.reply_len(wait).await?;
        shared.lock().handle_round_trip(id, now());
        let mut frame = buffer(shared, id, len).await;
        connection.read_reply(&mut frame.spare_mut()[..len]).await?;
        frame.advance(len);
        let frame = frame.freeze();
        shared.lock().handle_reply(id, &frame, now())?;
    }
}

async fn buffer(shared: &Shared, id: LinkId, len: usize) -> Buffer {
    let pool = shared.decoder.memory().input();
    if let Some(buffer) = pool.try_get(len) {
        return buffer;
    }
    shared.lock().handle_memory_wait(id, now());
    let buffer = pool.get(len).await;
    shared.lock().handle_memory_granted(id);
    buffer
}
