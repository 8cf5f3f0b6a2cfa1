//! Writes segments and their indexes as a broker does.

use std::collections::BTreeMap;
use std::path::Path;

use klamm_records::{
    BatchBuilder, BatchOptions, Codec, Compressor, ControlType, LeaderEpoch, NewRecord, Offset,
    ProducerId,
};

const INDEX_INTERVAL: usize = 4096;

#[derive(Debug, Clone, Default)]
pub(crate) struct Segment {
    pub(crate) base: i64,
    pub(crate) end: i64,
    pub(crate) log: Vec<u8>,
    pub(crate) index: Vec<u8>,
    pub(crate) times: Vec<u8>,
    pub(crate) aborted: Vec<u8>,
    /// As of its end.
    pub(crate) snapshot: Vec<u8>,
    pub(crate) epochs: String,
    /// Each batch's first offset and byte.
    pub(crate) batches: Vec<(i64, usize)>,
}

/// A record's value starts with its offset, and its time is ten times its offset.
#[derive(Clone, Default)]
pub(crate) struct Log {
    closed: Vec<Segment>,
    active: Segment,
    indexed: usize,
    open: BTreeMap<i64, Vec<i64>>,
    epochs: Vec<(i32, i64)>,
    hidden: Vec<i64>,
    codec: Codec,
    pub(crate) offsets: Vec<i64>,
}

impl Log {
    pub(crate) fn starting_at(base: i64) -> Self {
        let active = Segment { base, end: base, ..Segment::default() };
        Self { active, epochs: vec![(0, base)], ..Self::default() }
    }

    /// Segments of `batches` batches, each of ten records of 100 bytes.
    pub(crate) fn plain(base: i64, segments: usize, batches: usize) -> Self {
        let mut log = Self::starting_at(base);
        for _ in 0..segments {
            log.roll().fill(batches, 10, 100);
        }
        log
    }

    pub(crate) fn end(&self) -> i64 {
        self.active.end
    }

    pub(crate) fn codec(&mut self, codec: Codec) -> &mut Self {
        self.codec = codec;
        self
    }

    pub(crate) fn elect(&mut self, epoch: i32) -> &mut Self {
        self.epochs.push((epoch, self.end()));
        self
    }

    pub(crate) fn fill(&mut self, batches: usize, records: usize, len: usize) -> &mut Self {
        (0..batches).fold(self, |log, _| log.append(None, records, len))
    }

    /// One batch, in the transaction of `producer` if there is one.
    pub(crate) fn append(
        &mut self,
        producer: Option<i64>,
        records: usize,
        len: usize,
    ) -> &mut Self {
        let (mut batch, mut value) = (self.builder(producer), vec![7; len.max(8)]);
        for offset in (self.end()..).take(records) {
            value[..8].copy_from_slice(&offset.to_be_bytes());
            batch.push(NewRecord::new().timestamp(offset * 10).value(&value)).unwrap();
            self.offsets.push(offset);
            producer.into_iter().for_each(|id| self.open.entry(id).or_default().push(offset));
        }
        self.push(batch)
    }

    pub(crate) fn commit(&mut self, producer: i64) -> &mut Self {
        self.open.remove(&producer);
        self.marker(producer, ControlType::COMMIT)
    }

    pub(crate) fn abort(&mut self, producer: i64) -> &mut Self {
        if let Some(offsets) = self.open.remove(&producer) {
            let stable = self.stable().min(self.end() + 1);
            let fields = [producer, offsets[0], self.end(), stable].map(i64::to_be_bytes);
            self.active.aborted.extend([0, 0].into_iter().chain(fields.into_iter().flatten()));
            self.hidden.extend(offsets);
        }
        self.marker(producer, ControlType::ABORT)
    }

    /// Leaves offsets out, as the cleaner does.
    pub(crate) fn skip(&mut self, offsets: i64) -> &mut Self {
        self.active.end += offsets;
        self
    }

    pub(crate) fn roll(&mut self) -> &mut Self {
        if !self.active.log.is_empty() {
            self.closed = self.segments();
            self.active = Segment { base: self.end(), end: self.end(), ..Segment::default() };
            self.indexed = 0;
        }
        self
    }

    /// All of them, closed.
    pub(crate) fn segments(&self) -> Vec<Segment> {
        let mut last = self.active.clone();
        if let Some(latest) = last.batches.last().map(|_| self.latest()) {
            last.add_time(latest);
        }
        let mut states = (self.open.len() as i32).to_be_bytes().to_vec();
        for (producer, offsets) in &self.open {
            states.extend(
                [&producer.to_be_bytes()[..], &[0; 30], &offsets[0].to_be_bytes()].concat(),
            );
        }
        last.snapshot = [&[0, 1][..], &crc32c::crc32c(&states).to_be_bytes(), &states].concat();
        let epochs = self.epochs.iter().map(|(epoch, start)| format!("{epoch} {start}\n"));
        last.epochs = format!("0\n{}\n{}", self.epochs.len(), epochs.collect::<String>());
        self.closed.iter().cloned().chain([last]).collect()
    }

    /// The first offset of the oldest open transaction, or the end.
    pub(crate) fn stable(&self) -> i64 {
        self.open.values().map(|offsets| offsets[0]).min().unwrap_or(self.end())
    }

    /// What `read_committed` gives.
    pub(crate) fn committed(&self) -> Vec<i64> {
        let (mut hidden, stable) = (self.hidden.clone(), self.stable());
        hidden.sort_unstable();
        let shown = |offset: &i64| *offset < stable && hidden.binary_search(offset).is_err();
        self.offsets.iter().copied().filter(shown).collect()
    }

    fn latest(&self) -> i64 {
        let (_, byte) = self.active.batches[self.active.batches.len() - 1];
        i64::from_be_bytes(self.active.log[byte + 35..byte + 43].try_into().unwrap()) / 10
    }

    fn builder(&self, producer: Option<i64>) -> BatchBuilder {
        let epoch = LeaderEpoch(self.epochs.last().map_or(0, |(epoch, _)| *epoch));
        let options = BatchOptions::default().base_offset(Offset(self.end())).leader_epoch(epoch);
        BatchBuilder::new(match producer {
            Some(id) => {
                options.codec(self.codec).producer(ProducerId(id), 0, 0).transactional(true)
            }
            None => options.codec(self.codec),
        })
    }

    fn marker(&mut self, producer: i64, kind: ControlType) -> &mut Self {
        let mut batch = self.builder(Some(producer));
        batch.push_marker(kind, self.end() * 10).unwrap();
        self.push(batch)
    }

    fn push(&mut self, mut batch: BatchBuilder) -> &mut Self {
        let (segment, next) = (&mut self.active, batch.next_offset().0);
        let byte = segment.log.len();
        segment.batches.push((segment.end, byte));
        segment.end = next;
        batch.finish(&mut Compressor::new(), &mut segment.log).unwrap();
        if byte - self.indexed > INDEX_INTERVAL {
            self.indexed = byte;
            let entry = [(next - 1 - segment.base) as i32, byte as i32];
            segment.index.extend(entry.into_iter().flat_map(i32::to_be_bytes));
            segment.add_time(next - 1);
        }
        self
    }
}

impl Segment {
    /// A real partition's segments.
    pub(crate) fn all_in(folder: &Path) -> Vec<Self> {
        let bases = |extension: &str| {
            let names = folder.read_dir().unwrap().map(|it| it.unwrap().file_name());
            let base = |name: &str| name.strip_suffix(extension)?.parse::<i64>().ok();
            let mut bases: Vec<_> = names.filter_map(|name| base(name.to_str()?)).collect();
            bases.sort_unstable();
            bases
        };
        let read = |base: i64, extension| {
            std::fs::read(folder.join(format!("{base:020}.{extension}"))).unwrap_or_default()
        };
        let logs = bases(".log");
        let segment = |(index, &base): (usize, &i64)| {
            let log = read(base, "log");
            let last =
                klamm_records::Batches::new(&log).last().map(|it| it.unwrap().next_offset().0);
            let end = logs.get(index + 1).copied().or(last).unwrap_or(base);
            Self {
                index: read(base, "index"),
                times: read(base, "timeindex"),
                aborted: read(base, "txnindex"),
                snapshot: read(end, "snapshot"),
                epochs: std::fs::read_to_string(folder.join("leader-epoch-checkpoint")).unwrap(),
                batches: Vec::new(),
                base,
                end,
                log,
            }
        };
        logs.iter().enumerate().map(segment).collect()
    }

    fn add_time(&mut self, offset: i64) {
        let entry =
            [&(offset * 10).to_be_bytes()[..], &((offset - self.base) as i32).to_be_bytes()];
        if !self.times.ends_with(&entry.concat()) {
            self.times.extend(entry.concat());
        }
    }
}
