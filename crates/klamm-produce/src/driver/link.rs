//! The task that talks to one broker.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use klamm_cluster::shared::{Pipeline, Progress};
use klamm_cluster::{Cluster, Error};
use tokio::time::{Sleep, sleep};

use super::{Shared, now};
use crate::machine::{LinkId, Order, Shipment};

/// Small requests share a write up to here. It bounds what waits outside the budget.
const WRITE_BYTES: usize = 256 << 10;

struct Link<'a> {
    shared: &'a Shared,
    id: LinkId,
    timer: Pin<&'a mut Sleep>,
    shipment: Shipment,
}

enum Pause {
    Renew,
    HangUp,
}

pub(super) async fn run(shared: Arc<Shared>, cluster: Cluster, id: LinkId) {
    let timer = pin!(sleep(Duration::ZERO));
    let mut link = Link { shared: &shared, id, timer, shipment: Shipment::default() };
    while let Some(address) = poll_fn(|cx| {
        shared.poll_step(cx, link.timer.as_mut(), |it, waker, now| it.poll_connect(id, waker, now))
    })
    .await
    {
        let served = match cluster.open(&address).await {
            Ok(connection) => link.serve(Pipeline::new(connection)).await,
            Err(error) => Err(error),
        };
        if let Err(error) = served {
            shared.lock().handle_failure(id, error, now());
        }
    }
}

impl Link<'_> {
    async fn serve(&mut self, mut pipeline: Pipeline) -> Result<(), Error> {
        self.shared.lock().handle_connected(self.id, pipeline.outbox())?;
        loop {
            match poll_fn(|cx| self.poll_serve(&mut pipeline, cx)).await? {
                Pause::Renew => pipeline.renew().await?,
                Pause::HangUp => return Ok(()),
            }
        }
    }

    /// Takes all the replies that are there before it sends, so that the next requests share a write.
    fn poll_serve(
        &mut self,
        pipeline: &mut Pipeline,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Pause, Error>> {
        loop {
            while let Poll::Ready(progress) = pipeline.poll_progress(cx) {
                match progress? {
                    Progress::Written => self.shared.lock().handle_written(self.id, now()),
                    Progress::Reply(frame) => {
                        self.shared.lock().handle_reply(self.id, frame, now())?;
                    }
                }
            }
            if pipeline.is_renewal_due() {
                return if pipeline.is_idle() { Ok(Pause::Renew).into() } else { Poll::Pending };
            }
            let unwritten = pipeline.outbox().frame().len();
            while pipeline.outbox().frame().len() < WRITE_BYTES {
                match self.poll_order(cx) {
                    Poll::Ready(Some(Order::Send)) => self.push(pipeline)?,
                    Poll::Ready(Some(Order::HangUp) | None) => return Ok(Pause::HangUp).into(),
                    Poll::Pending => break,
                }
            }
            if pipeline.outbox().frame().len() == unwritten {
                return Poll::Pending;
            }
            // A socket that takes everything at once must not keep this task on its thread.
            ready!(tokio::task::coop::poll_proceed(cx)).made_progress();
        }
    }

    fn poll_order(&mut self, cx: &mut Context<'_>) -> Poll<Option<Order>> {
        let Self { shared, id, timer, shipment } = self;
        shared.poll_step(cx, timer.as_mut(), |it, waker, now| {
            it.poll_request(*id, shipment, waker, now)
        })
    }

    fn push(&mut self, pipeline: &mut Pipeline) -> Result<(), Error> {
        let pushed = self
            .shipment
            .pack(|version, request| pipeline.push(version, request, request.acks != 0));
        self.shared.lock().handle_packed(&mut self.shipment);
        pushed
    }
}
