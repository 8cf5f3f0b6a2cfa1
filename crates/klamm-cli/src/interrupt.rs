//! Ctrl-C and SIGTERM.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use tokio::sync::oneshot;

/// A shell reports this plus the signal's number for a process that a signal ended.
const SIGNALLED: i32 = 128;

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Whether a signal has come since [`listen`], whose future may take a while longer to say so.
pub(crate) fn has_come() -> bool {
    HAS_COME.load(Ordering::SeqCst)
}

/// Returns a future that is ready after the first signal. The second ends the process.
///
/// The handler has its own thread, so the second works even while a write to stdout is blocked.
pub(crate) fn listen() -> Result<impl Future> {
    let (sender, receiver) = oneshot::channel();
    let mut sender = Some(sender);
    let handler = move |signal| match sender.take() {
        Some(sender) => _ = sender.send(()),
        None => process::exit(SIGNALLED + signal),
    };
    on_signal(handler).context("cannot listen for Ctrl-C")?;
    Ok(receiver)
}

/// Not through `ctrlc`, which takes SIGHUP along with SIGTERM and so would undo `nohup`.
#[cfg(unix)]
fn on_signal(handler: impl FnMut(i32) + Send + 'static) -> Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, HAS_COME.clone())?;
    }
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(handler))?;
    Ok(())
}

#[cfg(windows)]
fn on_signal(mut handler: impl FnMut(i32) + Send + 'static) -> Result<()> {
    const SIGINT: i32 = 2;
    Ok(ctrlc::set_handler(move || {
        HAS_COME.store(true, Ordering::SeqCst);
        handler(SIGINT)
    })?)
}
