//! Prints the batches and records of a log segment, or of a small one made here if none is named.

use std::error::Error;

use klamm_records::{
    BatchBuilder, BatchOptions, Batches, Codec, Compressor, Inflater, Magic, NewRecord,
};

fn main() -> Result<(), Box<dyn Error>> {
    let segment = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => sample()?,
    };
    let (mut batches, mut inflater) = (Batches::new(&segment), Inflater::default());
    for batch in batches.by_ref() {
        let batch = batch?.verify()?;
        println!("{:?}, {}, up to offset {}", batch.magic(), batch.codec(), batch.last_offset());
        if let Some(marker) = batch.control_type()? {
            println!("  {marker:?}");
            continue;
        }
        for record in batch.records(&mut inflater)? {
            let record = record?;
            println!("  {}: {}", record.offset(), record.value().unwrap_or(b"null").escape_ascii());
        }
    }
    println!("{} stray bytes at the end", batches.remainder().len());
    Ok(())
}

/// A log that was upgraded from magic 1 to magic 2.
fn sample() -> Result<Vec<u8>, Box<dyn Error>> {
    let (mut segment, mut compressor) = (Vec::new(), Compressor::new());
    let mut builder = BatchBuilder::new(BatchOptions::default());
    for (magic, codec) in [(Magic::V1, Codec::Snappy), (Magic::V2, Codec::Zstd)] {
        let options = BatchOptions::default().magic(magic).codec(codec);
        builder.reset(options.base_offset(builder.next_offset()));
        for value in ["one", "two"] {
            builder.push(NewRecord::new().value(value))?;
        }
        builder.finish(&mut compressor, &mut segment)?;
    }
    Ok(segment)
}
