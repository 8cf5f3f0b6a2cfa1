//! The operating system's side of stdout.

use std::fs::File;
use std::future::pending;
use std::io::{self, Write};
use std::time::Duration;

/// `PIPE_BUF`: a pipe takes a write of this size whole or not at all, and at once if it has room.
pub(super) const ATOMIC_WRITE: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

/// Stdout without std's line buffer, which would search and split every write.
pub(super) fn unbuffered() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    handle.map(File::from)
}

pub(super) fn print(text: &str) -> io::Result<()> {
    unbuffered()?.write_all(text.as_bytes())
}

/// Whether a write can wait for a reader, as one to a pipe, a socket or a terminal does.
pub(super) fn has_reader(stdout: &File) -> bool {
    let kind = stdout.metadata().map(|it| it.file_type());
    #[cfg(unix)]
    if kind.as_ref().is_ok_and(std::os::unix::fs::FileTypeExt::is_char_device) {
        return io::IsTerminal::is_terminal(stdout);
    }
    !kind.is_ok_and(|kind| kind.is_file())
}

/// Whether stdout is a file or the like, so that what is printed cannot come out on a terminal.
pub(crate) fn is_stored() -> bool {
    unbuffered().is_ok_and(|stdout| !has_reader(&stdout))
}

/// Waits until a small write will not block. Returns `false` if `patience` runs out first.
#[cfg(unix)]
pub(super) fn wait_for_room(stdout: &File, patience: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};

    let ready = poll(&mut [PollFd::new(stdout, PollFlags::OUT)], patience.try_into().ok().as_ref());
    // Any other fault is for the write to name.
    !matches!(ready, Ok(0) | Err(rustix::io::Errno::INTR))
}

#[cfg(not(unix))]
pub(super) fn wait_for_room(_: &File, _: Duration) -> bool {
    true
}

/// Ready once stdout is a pipe that nobody reads, so that `| head` ends on a quiet topic too.
///
/// Where the system cannot tell, it is never ready, and the next write finds out.
pub(crate) async fn reader_gone() {
    #[cfg(unix)]
    {
        use std::os::unix::fs::FileTypeExt;

        use tokio::io::Interest;
        use tokio::net::unix::pipe::Sender;

        // The checked constructor would make stdout non-blocking, for every process that shares it.
        if let Ok(stdout) = unbuffered()
            && stdout.metadata().is_ok_and(|it| it.file_type().is_fifo())
            && let Ok(pipe) = Sender::from_file_unchecked(stdout)
            && pipe.ready(Interest::ERROR).await.is_ok()
        {
            return;
        }
    }
    pending().await
}
