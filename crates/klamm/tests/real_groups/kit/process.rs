//! A member in a process of its own.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use super::fact::Fact;
use super::history::{History, Name, Parser};

pub(crate) struct Process {
    name: Name,
    history: History,
    child: Child,
}

impl Process {
    pub(crate) fn start(
        history: &History,
        name: Name,
        command: &mut Command,
        parse: Parser,
    ) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);

        let count = COUNT.fetch_add(1, Ordering::Relaxed);
        let path = format!("member-{}-{count}", std::process::id());
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(path);
        let output = File::create(&path).unwrap();
        history.follow(name, File::open(&path).unwrap(), parse);
        fs::remove_file(path).unwrap();
        command.stdin(Stdio::piped()).stdout(output.try_clone().unwrap()).stderr(output);
        let child = command.spawn().unwrap_or_else(|why| panic!("cannot run {command:?}: {why}"));
        Self { name, history: history.clone(), child }
    }

    /// Sends SIGTERM, on which the member must commit and leave.
    pub(crate) async fn close(mut self) {
        let signal = format!("kill -s TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());
        let what = format!("{} to close", self.name);
        self.history.until(&what, |_| self.child.try_wait().unwrap().is_some()).await;
    }

    /// Sends SIGKILL.
    #[allow(dead_code, reason = "only the tests on a cluster kill")]
    pub(crate) fn kill(mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "{} had ended already", self.name);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        self.history.note(self.name, Fact::Ended);
    }
}
