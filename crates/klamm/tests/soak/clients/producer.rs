//! A klamm producer that sends at a steady rate, whatever becomes of its records.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use klamm::{
    Codec, Delivery, Error, ErrorKind, Offset, PartitionId, Producer, ProducerRecord, Receipt,
};

use super::child::{BUDGET, Child, TIMEOUT};
use crate::history::{NUMBERS_PER_WRITER, Note, Record};
use crate::kit::PATIENCE;
use crate::{PARTITIONS, TOPIC};

const TICK: Duration = Duration::from_millis(200);
const PER_TICK: u64 = 80;
/// Each new producer takes the next.
const CODECS: [Codec; 5] = [Codec::Zstd, Codec::Snappy, Codec::Lz4, Codec::None, Codec::Gzip];
/// Only the longest faults outlast it, so some records fail and most are retried.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(14);

pub(super) async fn run(child: &Child, stop: impl Future) -> Result<(), Error> {
    let producer = connect(child).await?;
    let (mut stop, mut pending) = (pin!(stop), VecDeque::new());
    let mut first = child.serial * NUMBERS_PER_WRITER;
    while tokio::time::timeout(TICK, &mut stop).await.is_err() {
        let numbers = first..first + PER_TICK;
        first = numbers.end;
        child.note([Note::Sending(numbers.clone())]);
        for number in numbers {
            // The zeros give the records different sizes, and the codecs something to do.
            let value = format!("{number:0width$}", width = (number % 199) as usize);
            let partition = PartitionId((number % PARTITIONS as u64) as i32);
            let record = ProducerRecord::to(TOPIC).partition(partition).value(&value);
            match producer.send(record).await {
                Ok(delivery) => pending.push_back((number, delivery)),
                Err(error) => child.note(outcome(number, Err(error))?),
            }
        }
        collect(child, &mut pending)?;
    }
    match producer.close(PATIENCE / 2).await {
        // It tells again of the records that have failed.
        Err(error) if error.kind() == ErrorKind::Undelivered => {}
        closed => closed?,
    }
    collect(child, &mut pending)?;
    assert!(pending.is_empty(), "{} records have no outcome after closing", pending.len());
    Ok(())
}

async fn connect(child: &Child) -> Result<Producer, Error> {
    let builder = Producer::builder(&child.bootstrap)
        .client_id(&child.name)
        .compression(CODECS[(child.serial - 1) as usize % CODECS.len()])
        .memory(BUDGET)
        .first_contact_timeout(PATIENCE)
        .connect_timeout(TIMEOUT)
        .request_timeout(TIMEOUT)
        .delivery_timeout(DELIVERY_TIMEOUT);
    builder.connect().await
}

/// Notes the outcomes that are known, up to the first that is not.
fn collect(child: &Child, pending: &mut VecDeque<(u64, Delivery)>) -> Result<(), Error> {
    let mut notes = Vec::new();
    while let Some(result) = pending.front().and_then(|(_, delivery)| delivery.try_result()) {
        child.count(result.is_ok().into());
        notes.extend(outcome(pending.pop_front().unwrap().0, result)?);
    }
    child.note(notes);
    Ok(())
}

/// Gives `None` for a record that may or may not be in the log.
fn outcome(number: u64, result: Result<Receipt, Error>) -> Result<Option<Note>, Error> {
    match result {
        Ok(receipt) => {
            let partition = receipt.partition().0 as usize;
            let acked =
                |offset: Offset| Note::Acked(Record { partition, offset: offset.0, number });
            Ok(Some(receipt.offset().map_or(Note::Unplaced(number), acked)))
        }
        Err(error) if error.is_retriable() => {
            Ok((!error.may_be_written()).then_some(Note::Unwritten(number)))
        }
        Err(error) => Err(error),
    }
}
