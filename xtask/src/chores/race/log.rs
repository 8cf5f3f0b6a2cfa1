//! The topics that are read: their shapes, and filling them once.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xtask::lab::{self, StandingBroker, Version};

use super::bench::Program;

const FILL_PATIENCE: Duration = Duration::from_secs(1800);

/// Where a topic lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    Main,
    Legacy,
    /// A broker of its own, so that thousands of partitions weigh on no other workload.
    Scale,
}

/// A topic of JSON events with 8-byte keys, spread evenly over its partitions by the Java producer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Log {
    pub(super) name: &'static str,
    pub(super) site: Site,
    /// Those of aborted transactions are not counted.
    pub(super) records: u64,
    pub(super) partitions: u32,
    pub(super) value_bytes: u32,
    pub(super) headers: u32,
    pub(super) codec: &'static str,
    pub(super) batch_bytes: u32,
    pub(super) linger_ms: u32,
    /// The records in each transaction, or 0 for none. Every fifth is aborted.
    pub(super) transaction: u32,
}

/// What a reader of a topic has to report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Tally {
    pub(super) records: u64,
    pub(super) checksum: u64,
}

/// The Java producer of a broker's own release.
pub(super) struct Filler<'a> {
    broker: &'a StandingBroker,
    program: Program,
}

impl Site {
    pub(super) fn up(self) -> Result<StandingBroker> {
        match self {
            Self::Main => StandingBroker::up(Version::V4_3, 19092),
            Self::Legacy => StandingBroker::up(Version::V0_10_2, 19102),
            Self::Scale => StandingBroker::up(Version::V4_3, 19112),
        }
    }
}

impl Log {
    pub(super) fn topic(&self) -> String {
        format!("{}.{}", self.name, self.records)
    }

    pub(super) const fn quarter(self) -> Self {
        Self { records: self.records / 4, ..self }
    }

    /// Fills the topic, unless a note in the broker's folder says that it has this shape already.
    pub(super) fn fill(&self, broker: &StandingBroker) -> Result<Tally> {
        let (topic, shape) = (self.topic(), self.fields());
        let note = broker.dir().join(format!("filled-{topic}"));
        let noted = fs::read_to_string(&note).unwrap_or_default();
        if let Some(tally) = noted.strip_prefix(&format!("{shape}\n")) {
            return Tally::parse(tally).with_context(|| format!("in {}", note.display()));
        }

        eprintln!("Filling {topic}");
        fs::write(&note, "")?;
        broker.create_topic(&topic, self.partitions)?;
        let filler = Filler::start(broker)?;
        filler.begin(self, &topic, 0)?;
        let tally = filler.finish(self).with_context(|| format!("cannot fill {topic}"))?;
        fs::write(note, format!("{shape}\n{} {}", tally.records, tally.checksum))?;
        Ok(tally)
    }

    /// Reads the topic's files, so that whoever comes first does not wait for the disk.
    pub(super) fn bring_into_memory(&self, broker: &StandingBroker) -> Result<()> {
        for partition in 0..self.partitions {
            let folder = broker.dir().join(format!("data/{}-{partition}", self.topic()));
            let files = fs::read_dir(&folder);
            for file in files.with_context(|| format!("cannot list {}", folder.display()))? {
                let path = file?.path();
                if path.extension().is_some_and(|it| it == "log") {
                    let mut segment = BufReader::with_capacity(256 << 10, File::open(path)?);
                    io::copy(&mut segment, &mut io::sink())?;
                }
            }
        }
        Ok(())
    }

    fn fields(&self) -> String {
        let Self { records, partitions, value_bytes, headers, transaction, .. } = self;
        let Self { codec, batch_bytes, linger_ms, .. } = self;
        format!(
            "count={records} partitions={partitions} size={value_bytes} headers={headers} \
             transaction={transaction} compression.type={codec} batch.size={batch_bytes} \
             linger.ms={linger_ms}"
        )
    }
}

impl Tally {
    /// From a peer's answer.
    pub(super) fn parse(line: &str) -> Result<Self> {
        let tally = line.split_once(' ').and_then(|(records, checksum)| {
            Some(Self { records: records.parse().ok()?, checksum: checksum.parse().ok()? })
        });
        tally.with_context(|| format!("`{line}` is not a count and a checksum"))
    }
}

impl<'a> Filler<'a> {
    pub(super) fn start(broker: &'a StandingBroker) -> Result<Self> {
        let program = Program::start("the filler", &mut lab::filler(broker.version())?)?;
        Ok(Self { broker, program })
    }

    /// Starts writing `rate` records a second, or with 0 at full speed.
    pub(super) fn begin(&self, log: &Log, topic: &str, rate: u64) -> Result<()> {
        let (broker, shape) = (self.broker.address(), log.fields());
        self.program.send(&format!("mode=fill broker={broker} topic={topic} rate={rate} {shape}"))
    }

    pub(super) fn finish(&self, log: &Log) -> Result<Tally> {
        let tally = Tally::parse(&self.program.receive(FILL_PATIENCE)?)?;
        ensure!(
            tally.records == log.records,
            "{} of {} records were written",
            tally.records,
            log.records
        );
        Ok(tally)
    }
}
