//! Carries frames between one socket and the broker logic.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use klamm_protocol::{ApiKey, BrokerId, RequestHeader};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout_at};

use super::{Shared, unix_millis};
use crate::broker::{Delivery, HeldRequest, Incoming, Outcome, Waiting, WaitingFetch};
use crate::coordinator::Ticket;

/// Kafka's default `socket.request.max.bytes`.
const MAX_REQUEST_LEN: u32 = 100 << 20;
/// Reading ahead is how a hang-up is noticed while a reply is pending. Clients keep about 5
/// requests in flight.
const READ_AHEAD: usize = 64;

type Frame = (Vec<u8>, Instant);

pub(super) async fn serve(shared: Arc<Shared>, broker: BrokerId, mut stream: TcpStream) {
    _ = stream.set_nodelay(true);
    let mut connection = Connection::open(&shared, broker);
    let (reader, writer) = stream.split();
    let (frames, mut queue) = mpsc::channel(READ_AHEAD);
    // Either side ends only to close the connection, and a broker never says why.
    tokio::select! {
        _ = read_frames(reader, frames) => connection.append_the_rest(&mut queue),
        _ = connection.answer_in_order(&mut queue, writer) => {}
    }
}

async fn read_frames(reader: ReadHalf<'_>, frames: mpsc::Sender<Frame>) -> io::Result<()> {
    let mut reader = BufReader::new(reader);
    loop {
        let len = reader.read_u32().await?;
        if len > MAX_REQUEST_LEN {
            return Ok(());
        }
        let mut frame = vec![0; len as usize];
        reader.read_exact(&mut frame).await?;
        frames.send((frame, Instant::now())).await.map_err(io::Error::other)?;
    }
}

fn is_produce(frame: &[u8]) -> bool {
    RequestHeader::peek(frame).is_some_and(|header| header.api_key == ApiKey::PRODUCE)
}

/// Keeps the journal's gauges right however the task ends.
struct Connection<'a> {
    shared: &'a Shared,
    broker: BrokerId,
    id: u64,
    fetch_is_waiting: bool,
    held: Option<Ticket>,
    /// Whether the request in hand has a reply to come, or is to end the connection.
    is_busy: bool,
    reply: Vec<u8>,
}

impl<'a> Connection<'a> {
    fn open(shared: &'a Shared, broker: BrokerId) -> Self {
        let id = shared.lock_to_report().journal.open_connection();
        Self {
            shared,
            broker,
            id,
            fetch_is_waiting: false,
            held: None,
            is_busy: false,
            reply: Vec::new(),
        }
    }

    async fn answer_in_order(
        &mut self,
        queue: &mut mpsc::Receiver<Frame>,
        mut writer: WriteHalf<'_>,
    ) -> io::Result<()> {
        while let Some(frame) = queue.recv().await {
            let outcome = self.handle(&frame);
            match outcome.waiting {
                Some(Waiting::Fetch(fetch)) => self.finish_fetch(fetch).await,
                Some(Waiting::Group(request)) => self.finish_held(request).await?,
                None => {}
            }
            self.deliver(outcome.delivery, &mut writer).await?;
            self.is_busy = false;
        }
        Ok(())
    }

    /// A producer that wants no answers may hang up right after its last request. Kafka reads on
    /// until it has something to send.
    fn append_the_rest(&mut self, queue: &mut mpsc::Receiver<Frame>) {
        while !self.is_busy
            && let Ok(frame) = queue.try_recv()
            && is_produce(&frame.0)
        {
            self.handle(&frame);
        }
    }

    fn handle(&mut self, (frame, received_at): &Frame) -> Outcome {
        let request = Incoming {
            broker: self.broker,
            connection: self.id,
            frame,
            received_at: *received_at,
            unix_millis: unix_millis(),
        };
        self.reply.clear();
        let outcome =
            self.shared.lock_to_report().handle_request(request, Instant::now(), &mut self.reply);
        if is_produce(frame) {
            // Fetches may be waiting for its records.
            drop(self.shared.lock_to_change());
        }
        self.is_busy = !self.reply.is_empty()
            || outcome.waiting.is_some()
            || matches!(outcome.delivery, Delivery::Close | Delivery::Never | Delivery::Cut(_));
        outcome
    }

    async fn finish_fetch(&mut self, mut fetch: WaitingFetch) {
        let mut changes = self.shared.changes();
        while !self.poll_fetch(&mut fetch) {
            _ = timeout_at(fetch.deadline().into(), changes.changed()).await;
        }
    }

    fn poll_fetch(&mut self, fetch: &mut WaitingFetch) -> bool {
        let mut state = self.shared.lock_to_report();
        let done = fetch.poll(&mut state, Instant::now(), &mut self.reply);
        state.journal.waiting_fetches -= usize::from(self.fetch_is_waiting);
        self.fetch_is_waiting = !done;
        state.journal.waiting_fetches += usize::from(self.fetch_is_waiting);
        done
    }

    async fn finish_held(&mut self, request: HeldRequest) -> io::Result<()> {
        self.held = Some(request.ticket());
        let mut events = self.shared.events();
        let reply = loop {
            if let Some(reply) = self.shared.lock().groups.take_reply(request.ticket()) {
                break reply;
            }
            _ = events.changed().await;
        };
        self.held = None;
        request.finish(reply, &mut self.reply).ok_or(io::ErrorKind::InvalidData.into())
    }

    async fn deliver(&mut self, delivery: Delivery, writer: &mut WriteHalf<'_>) -> io::Result<()> {
        let close = || Err(io::ErrorKind::ConnectionAborted.into());
        match delivery {
            Delivery::Send => {}
            Delivery::Close => return close(),
            Delivery::Never => std::future::pending().await,
            Delivery::Cut(len) => {
                writer
                    .write_all(&self.reply[..len.min(self.reply.len().saturating_sub(1))])
                    .await?;
                return close();
            }
            Delivery::Edit(edit) => edit(&mut self.reply),
            Delivery::Hold(gate) => {
                gate.reach();
                drop(self.shared.lock_to_report());
                _ = self.shared.changes().wait_for(|()| gate.is_open()).await;
            }
            Delivery::Delay(time) => sleep(time).await,
            Delivery::SendThenMute(time) => {
                writer.write_all(&self.reply).await?;
                sleep(time).await;
                return Ok(());
            }
        }
        writer.write_all(&self.reply).await
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        let mut state = self.shared.lock_to_report();
        state.journal.open_connections -= 1;
        if let Some(ticket) = self.held {
            state.groups.abandon(ticket);
        }
        state.journal.waiting_fetches -= usize::from(self.fetch_is_waiting);
    }
}
