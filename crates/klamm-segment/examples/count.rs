//! Counts the committed records of each partition in a folder or a segment file.
//!
//! `cargo run -p klamm-segment --example count [PATH]`. Without a path it reads a sample store.

use klamm_segment::{Archive, Decoder, Error, IsolationLevel, Memory, Settings};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tiered/aiven-zstd/remote");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let path = std::env::args_os().nth(1).unwrap_or(SAMPLE.into());
    let settings = Settings::new().isolation_level(IsolationLevel::ReadCommitted);
    let archive = Archive::open(path, settings, Decoder::new(Memory::new(32 << 20))).await?;
    for partition in archive.partitions(None).await? {
        let (mut cursor, mut records) = (archive.cursor(&partition).await?, 0);
        while let Some(chunk) = cursor.next().await? {
            records += chunk.len();
        }
        if let Some(stop) = cursor.stop() {
            println!("{partition}: {records} records, {stop}");
        }
    }
    Ok(())
}
