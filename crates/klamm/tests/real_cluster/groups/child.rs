//! A klamm member that `kill -9` can reach: this test binary, run again.

use std::process::{self, Command};
use std::{env, io, thread};

use tokio::sync::oneshot;

use super::{PROTOCOLS, team};
use crate::kit::member;
use crate::kit::protocol::Protocol;

const ORDERS: &str = "KLAMM_TEST_MEMBER";

/// Runs the test that begins with [`take_over_if_asked`].
pub(super) fn command(bootstrap: &str, protocol: Protocol) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    let test = "groups::killed_members_and_coordinators_lose_nothing";
    command.args(["--ignored", "--nocapture", "--exact", test]);
    command.env(ORDERS, format!("{} {bootstrap}", protocol.name()));
    command
}

/// In a child, this consumes until the parent has gone, and never returns.
pub(super) async fn take_over_if_asked() {
    let Ok(orders) = env::var(ORDERS) else { return };
    let (name, bootstrap) = orders.split_once(' ').unwrap();
    let protocol = PROTOCOLS.into_iter().find(|it| it.name() == name).unwrap();
    let (orphaned, stop) = oneshot::channel();
    thread::spawn(|| orphaned.send(io::read_to_string(io::stdin())));
    // The test harness may have left its line open.
    println!();
    member::run(team::consumer(bootstrap, protocol), stop, |fact| println!("{fact}")).await;
    process::exit(1);
}
