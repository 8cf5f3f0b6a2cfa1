//! Copies a topic's history from tiered storage to standard output, and runs on into the live
//! topic. Its position is kept in a file, so a second run goes on where the first one stopped.
//! `cargo run -p klamm --example backfill [BROKERS s3://BUCKET/PREFIX STATE_FILE]`

mod site;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use klamm::store::S3;
use klamm::{
    Admin, Archive, Assignment, Checkpoint, Consumer, ConsumerBuilder, ErrorKind, Event,
    LeaderEpoch, Offset, ResetPolicy, Start, Stop, TopicPartition,
};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;
type Checkpoints = BTreeMap<TopicPartition, Checkpoint>;

const TOPIC: &str = "orders";

#[tokio::main]
async fn main() -> Result<()> {
    let out = BufWriter::new(io::stdout());
    let interrupt = async { _ = tokio::signal::ctrl_c().await };
    match Vec::from_iter(std::env::args().skip(1)).as_slice() {
        [] => {
            let site = site::Site::new(0..60, 40..100);
            backfill(site.builder(), Stop::End, &site.state(), out, interrupt).await
        }
        [brokers, archive, state] => {
            let builder = Consumer::builder(brokers).archive(open(archive)?);
            backfill(builder, Stop::Never, state.as_ref(), out, interrupt).await
        }
        _ => Err("usage: backfill [BROKERS ARCHIVE STATE_FILE]".into()),
    }
}

fn open(address: &str) -> Result<Archive> {
    if address.starts_with("s3://") {
        Ok(Archive::store(S3::builder(address).environment().build()?))
    } else {
        Ok(Archive::path(address))
    }
}

/// Writes each record's value as a line. A crash repeats what came since the last save.
async fn backfill(
    builder: ConsumerBuilder,
    stop: Stop,
    state: &Path,
    mut out: impl Write,
    interrupt: impl Future<Output = ()>,
) -> Result<()> {
    let mut done = load(state)?;
    // A partition's lag is unknown while it is in the archive, so progress needs the brokers' ends.
    let ends = end_offsets(&builder.clone().admin().await?).await?;

    let orders = Assignment::topic(TOPIC).start(Start::Beginning).resume_from(done.clone());
    // Going on after a lost position would leave a hole in the copy, or records that the log lacks.
    let builder = builder.reset_policy(ResetPolicy::Fail).assign([orders.stop(stop)]);
    let mut consumer = builder.connect().await?;

    let mut interrupt = pin!(interrupt);
    let mut second = tokio::time::interval(Duration::from_secs(1));
    let outcome = loop {
        let event = tokio::select! {
            biased;
            () = &mut interrupt => break Ok(()),
            _ = second.tick() => {
                save(state, &done, &mut out)?;
                eprintln!("{}", progress(&ends, |partition| consumer.position(partition)));
                continue;
            }
            event = consumer.next_event() => event,
        };
        match event {
            Ok(Some(Event::Chunk(chunk))) => {
                for record in &chunk {
                    out.write_all(record.value().unwrap_or_default())?;
                    out.write_all(b"\n")?;
                }
                done.insert(chunk.topic_partition().clone(), chunk.position().into());
            }
            Ok(Some(_)) => {}
            Ok(None) => break Ok(()),
            // If compaction has removed the last records before the stop, they never come.
            Err(error) if error.kind() == ErrorKind::Stalled => break Err(error.into()),
            Err(error) if error.is_retriable() => eprintln!("carrying on: {error}"),
            Err(error) => break Err(error.into()),
        }
    };
    save(state, &done, &mut out)?;
    consumer.close(Duration::from_secs(5)).await?;
    outcome
}

async fn end_offsets(admin: &Admin) -> Result<BTreeMap<TopicPartition, Offset>> {
    let ranges = admin.offsets(admin.partitions([TOPIC]).await?).await;
    ranges.into_iter().map(|(partition, range)| Ok((partition, range?.end))).collect()
}

fn progress(
    ends: &BTreeMap<TopicPartition, Offset>,
    position: impl Fn(&TopicPartition) -> Option<Offset>,
) -> String {
    let parts = ends.iter().map(|(partition, end)| match position(partition) {
        Some(at) if at >= *end => format!("{partition} live at {at}"),
        Some(at) => format!("{partition} at {at} of {end}"),
        None => format!("{partition} is starting"),
    });
    Vec::from_iter(parts).join(", ")
}

/// Writes a line for each partition. With the epoch, the next run notices a truncated log.
fn save(state: &Path, done: &Checkpoints, out: &mut impl Write) -> io::Result<()> {
    // The position must never be ahead of the output.
    out.flush()?;
    let draft = state.with_extension("draft");
    let mut file = File::create(&draft)?;
    for (partition, at) in done {
        let epoch = at.leader_epoch().unwrap_or(LeaderEpoch::NONE);
        writeln!(file, "{} {} {epoch}", partition.partition(), at.offset())?;
    }
    file.sync_all()?;
    fs::rename(draft, state)
}

fn load(state: &Path) -> Result<Checkpoints> {
    let text = match fs::read_to_string(state) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let parse = |line: &str| {
        let mut fields = line.split(' ');
        let partition = TopicPartition::new(TOPIC, fields.next()?.parse::<i32>().ok()?);
        let at = Checkpoint::new(Offset(fields.next()?.parse().ok()?));
        let epoch = LeaderEpoch(fields.next()?.parse().ok()?);
        Some((partition, at.with_leader_epoch(epoch.known())))
    };
    let bad = |line| format!("{} has a bad line: {line}", state.display()).into();
    text.lines().map(|line| parse(line).ok_or_else(|| bad(line))).collect()
}

#[cfg(test)]
mod tests {
    use klamm::ApiKey;
    use tokio::sync::watch;

    use super::site::Site;
    use super::*;

    impl Site {
        /// Runs until the output has `last`, and returns the values written.
        async fn run(&self, last: i64) -> (Vec<i64>, Result<()>) {
            let (out, text) = watch::channel(String::new());
            let interrupt = async {
                let line = format!("{last}\n");
                let mut text = text.clone();
                let seen = text.wait_for(|text| text.contains(&line));
                tokio::time::timeout(Duration::from_secs(30), seen).await.unwrap().unwrap();
            };
            let outcome =
                backfill(self.builder(), Stop::Never, &self.state(), Tap(out), interrupt).await;
            let values = text.borrow().lines().map(|line| line.parse().unwrap()).collect();
            (values, outcome)
        }
    }

    struct Tap(watch::Sender<String>);

    impl Write for Tap {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.send_modify(|text| text.push_str(str::from_utf8(bytes).unwrap()));
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[tokio::test]
    async fn it_runs_from_the_archive_into_new_records() {
        let site = Site::new(0..60, 40..100);
        let ((values, outcome), _) = tokio::join!(site.run(100), async {
            site.cluster.until_requests(ApiKey::FETCH, 1).await;
            site.cluster.append(TOPIC, 0, ["100"]);
        });
        outcome.unwrap();
        assert_eq!(values, Vec::from_iter(0..=100));
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn the_archive_may_be_a_bucket() {
        use xtask::lab::{S3_BUCKET, S3_KEY_ID, S3_SECRET, S3Mock};

        let mut site = Site::new(0..60, 40..100);
        let server = S3Mock::start(site.folder.path()).unwrap();
        let store = S3::builder(format!("s3://{S3_BUCKET}/archive")).endpoint(server.endpoint());
        site.archive = Archive::store(store.credentials(S3_KEY_ID, S3_SECRET).build().unwrap());
        let (values, outcome) = site.run(99).await;
        outcome.unwrap();
        assert_eq!(values, Vec::from_iter(0..100));
        assert!(!server.downloads().is_empty());
    }

    #[tokio::test]
    async fn a_second_run_goes_on_where_the_first_stopped() {
        let site = Site::new(0..60, 40..100);
        let (mut values, outcome) = site.run(0).await;
        outcome.unwrap();
        assert!(values.len() <= 60);

        let (rest, outcome) = site.run(99).await;
        outcome.unwrap();
        values.extend(rest);
        assert_eq!(values, Vec::from_iter(0..100));
    }

    #[tokio::test]
    async fn offsets_that_neither_has_end_the_run() {
        let (values, outcome) = Site::new(0..30, 40..100).run(99).await;
        assert_eq!(values, Vec::from_iter(0..30));
        assert_eq!(outcome.unwrap_err().downcast::<klamm::Error>().unwrap().kind(), ErrorKind::Gap);
    }

    #[tokio::test]
    async fn a_log_that_was_cut_between_runs_ends_the_run() {
        let site = Site::new(0..60, 40..100);
        site.run(99).await.1.unwrap();
        site.cluster.elect_unclean(TOPIC, 0, 1, 80);
        site.cluster.append(TOPIC, 0, ["-1"; 30]);

        let (values, outcome) = site.run(-1).await;
        assert!(values.is_empty());
        let error = outcome.unwrap_err().downcast::<klamm::Error>().unwrap();
        assert_eq!(error.kind(), ErrorKind::PositionLost(klamm::ResetCause::Truncated));
    }

    #[test]
    fn progress_is_measured_against_the_ends() {
        let partition = |index: i32| TopicPartition::new(TOPIC, index);
        let ends = BTreeMap::from([0, 1].map(|index| (partition(index), Offset(100))));
        let position =
            |it: &TopicPartition| Some(Offset(if *it == partition(0) { 40 } else { 107 }));
        assert_eq!(progress(&ends, position), "orders-0 at 40 of 100, orders-1 live at 107");
    }
}
