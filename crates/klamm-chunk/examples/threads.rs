//! Decodes a compressed record set without a runtime, and hands each chunk to a thread.

use std::error::Error;
use std::task::{Context, Poll, Waker};
use std::thread;

use klamm_chunk::{Decoder, Memory, Offset, RecordSet, TopicPartition};
use klamm_records::{BatchBuilder, BatchOptions, Codec, Compressor, NewRecord};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut bytes, mut compressor) = (Vec::new(), Compressor::new());
    let mut builder = BatchBuilder::new(BatchOptions::default().codec(Codec::Lz4));
    for n in 1..=20_000 {
        builder.push(NewRecord::new().value(&format!("event {n}")))?;
        if n % 500 == 0 {
            builder.finish(&mut compressor, &mut bytes)?;
        }
    }

    let decoder = Decoder::new(Memory::default());
    let mut input = decoder.memory().input().try_get(bytes.len()).ok_or("the budget is full")?;
    input.extend_from_slice(&bytes);
    let mut set = RecordSet::new(TopicPartition::new("events", 0), input.freeze(), Offset(0));

    // The budget has room for every chunk, so the decoder never has to wait.
    let mut cx = Context::from_waker(Waker::noop());
    thread::scope(|scope| {
        while let Poll::Ready(Some(chunk)) = decoder.poll_chunk(&mut cx, &mut set)? {
            scope.spawn(move || {
                let bytes: usize = chunk.iter().filter_map(|r| r.value()).map(<[u8]>::len).sum();
                println!("{chunk:?} has {bytes} bytes of values");
            });
        }
        Ok(())
    })
}
