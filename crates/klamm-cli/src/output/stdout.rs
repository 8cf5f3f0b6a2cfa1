//! The operating system's side of stdout.

use std::fs::File;
use std::future::pending;
use std::io::{self, Write};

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
