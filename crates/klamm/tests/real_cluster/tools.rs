//! Kafka's own tools, which set the scene and write the records.

use std::io::{BufWriter, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use xtask::lab::{self, Cluster, Version};

pub(crate) fn topics(cluster: &Cluster, arguments: &str) {
    run(tool(cluster, "org.apache.kafka.tools.TopicCommand", arguments));
}

pub(crate) fn configs(cluster: &Cluster, arguments: &str) {
    run(tool(cluster, "kafka.admin.ConfigCommand", arguments));
}

/// Java's idempotent producer, writing the numbers from 0 in the background.
pub(crate) struct Producer {
    child: Child,
    feed: Option<(Sender<usize>, JoinHandle<()>)>,
}

impl Producer {
    pub(crate) fn start(cluster: &Cluster, topic: &str) -> Self {
        Self::start_with(cluster, topic, "")
    }

    /// Deals the numbers out in turn, where Java would fill one partition after another.
    pub(crate) fn spreading(cluster: &Cluster, topic: &str) -> Self {
        let class = "org.apache.kafka.clients.producer.RoundRobinPartitioner";
        Self::start_with(cluster, topic, &format!("--command-property partitioner.class={class}"))
    }

    fn start_with(cluster: &Cluster, topic: &str, more: &str) -> Self {
        let arguments = format!(
            "--topic {topic} --request-required-acks all --message-send-max-retries 1000000 \
             --request-timeout-ms 30000 --command-property enable.idempotence=true \
             --command-property linger.ms=20 {more}"
        );
        let mut command = tool(cluster, "org.apache.kafka.tools.ConsoleProducer", &arguments);
        // It warns of every retry. A record that it gave up on shows as one that never arrives.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let (mut stdin, (sender, counts)) =
            (BufWriter::new(child.stdin.take().unwrap()), channel());
        let feeder = std::thread::spawn(move || {
            let mut numbers = 0u64..;
            for count in counts {
                numbers.by_ref().take(count).for_each(|n| writeln!(stdin, "{n}").unwrap());
                stdin.flush().unwrap();
            }
        });
        Self { child, feed: Some((sender, feeder)) }
    }

    /// Starts sending the next `count` numbers.
    pub(crate) fn send(&mut self, count: usize) {
        self.feed.as_ref().unwrap().0.send(count).unwrap();
    }

    /// Waits until all are acknowledged.
    pub(crate) fn finish(mut self) {
        let (sender, feeder) = self.feed.take().unwrap();
        drop(sender);
        feeder.join().unwrap();
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn tool(cluster: &Cluster, class: &str, arguments: &str) -> Command {
    let mut command = lab::tool(Version::V4_3, class).unwrap();
    command.args(["--bootstrap-server", &cluster.bootstrap()]).args(arguments.split_whitespace());
    command
}

fn run(mut command: Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
