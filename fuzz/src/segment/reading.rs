//! Reads all of an archive, with seeks and lookups.

use klamm_segment::{Archive, Decoder, IsolationLevel, Memory, Offset, Settings, TopicPartition};

use crate::sample::Sample;

/// Damage can be skipped one offset at a time.
const MAX_ERRORS: usize = 16;

/// How to read, from the first two bytes of an input.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    flags: u8,
    /// How far to seek, and a time to look up.
    step: u8,
}

/// The records of a partition that was read without an error.
pub(super) struct Found {
    pub(super) all: Vec<Sample>,
    pub(super) from: Offset,
    /// What a seek to `from` gave.
    pub(super) rest: Option<Vec<Sample>>,
}

impl Plan {
    pub(super) fn take(data: &mut &[u8]) -> Option<Self> {
        Some(Self { flags: *data.split_off_first()?, step: *data.split_off_first()? })
    }

    pub(super) fn is_committed(self) -> bool {
        self.flags & 1 != 0
    }

    pub(super) fn settings(self) -> Settings {
        use IsolationLevel::{ReadCommitted, ReadUncommitted};
        Settings::new()
            .isolation_level(if self.is_committed() { ReadCommitted } else { ReadUncommitted })
            .compacted(self.flags & 2 != 0)
            .max_range_bytes(if self.flags & 4 != 0 { 90 } else { 1 << 16 })
    }

    pub(super) fn decoder(self) -> Decoder {
        Decoder::new(Memory::new(4 << 20))
            .check_crcs(self.flags & 8 == 0)
            .max_inflated_bytes(1 << 20)
    }

    /// Returns what the first partition has.
    pub(super) async fn check(self, archive: &Archive) -> Option<Found> {
        let mut all = Vec::new();
        for partition in archive.partitions(None).await.ok()?.iter().take(2) {
            all.push(self.check_partition(archive, partition).await);
        }
        all.into_iter().next()?
    }

    async fn check_partition(self, archive: &Archive, of: &TopicPartition) -> Option<Found> {
        let first = archive.first_offset(of).await.ok()?;
        _ = archive.topic_id(of).await;
        _ = archive.end_offset(of).await;
        if let Ok(Some(offset)) = archive.offset_for_time(of, self.step.into()).await {
            assert!(offset >= first);
        }
        let from = Offset(first.0.saturating_add((self.step % 16).into()));
        let (all, rest) = (read(archive, of, first).await, read(archive, of, from).await);
        Some(Found { all: all?, from, rest })
    }
}

/// Offsets rise from `from` on, and skipping what is damaged always leads forward.
async fn read(archive: &Archive, partition: &TopicPartition, from: Offset) -> Option<Vec<Sample>> {
    let (mut cursor, mut next) = (archive.cursor_at(partition, from), from);
    let (mut samples, mut errors) = (Vec::new(), 0);
    while errors < MAX_ERRORS {
        match cursor.next().await {
            Ok(Some(chunk)) => {
                for record in &chunk {
                    assert!(next <= record.offset() && record.offset() < cursor.position());
                    next = record.offset().next();
                    samples.push(Sample::of(record));
                }
            }
            Ok(None) => break,
            Err(error) => {
                let skip_to = error.skip_to()?;
                assert!(skip_to > cursor.position(), "{error} leads back to {skip_to}");
                cursor.seek(skip_to);
                errors += 1;
            }
        }
    }
    (errors == 0).then_some(samples)
}
