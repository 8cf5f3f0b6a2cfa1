//! Kafka's own producer, consumer and admin client, in one JVM that takes commands.

use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use xtask::lab::{self, Version};

use crate::{PATIENCE, TOPIC};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_archives/Clients.java");

/// Works on partition 0 of [`TOPIC`]. Dropping it kills the JVM.
pub(crate) struct Java {
    jvm: Child,
    lines: Receiver<String>,
}

impl Java {
    pub(crate) fn start(broker: SocketAddr) -> Self {
        let mut java = lab::tool(Version::V4_3, SOURCE).unwrap();
        java.args([&broker.to_string(), TOPIC]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut jvm, (sender, lines)) = (java.spawn().unwrap(), mpsc::channel());
        let stdout = BufReader::new(jvm.stdout.take().unwrap());
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { jvm, lines }
    }

    /// Runs a command of `Clients.java`, and returns the number that it answers with.
    pub(crate) fn run(&mut self, command: &str) -> i64 {
        self.ask(command).1
    }

    /// What the consumer gets from offset 0 to the end, as `--jsonl` lines.
    pub(crate) fn read(&mut self, level: &str) -> Vec<String> {
        self.ask(&format!("read {level}")).0
    }

    fn ask(&mut self, command: &str) -> (Vec<String>, i64) {
        writeln!(self.jvm.stdin.as_ref().unwrap(), "{command}").unwrap();
        let mut lines = Vec::new();
        loop {
            let line = self.lines.recv_timeout(PATIENCE);
            let line = line.unwrap_or_else(|error| panic!("Java fails at `{command}`: {error}"));
            match line.strip_prefix("ok ") {
                Some(number) => return (lines, number.parse().unwrap()),
                None => lines.push(line),
            }
        }
    }
}

impl Drop for Java {
    fn drop(&mut self) {
        _ = self.jvm.kill();
        _ = self.jvm.wait();
    }
}
