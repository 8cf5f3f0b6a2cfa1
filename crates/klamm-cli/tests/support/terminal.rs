//! A real pseudo-terminal.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes, Winsize};

use super::process::PATIENCE;

/// It shows the bytes as they are written, with no `\r` added. For a progress bar, set `TERM` too.
pub(crate) struct Terminal {
    device: OwnedFd,
    screen: Receiver<Vec<u8>>,
    shown: Vec<u8>,
}

impl Terminal {
    pub(crate) fn open() -> Self {
        let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&screen, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let path = pty::ptsname(&screen, Vec::new()).unwrap();
        let device = rustix::fs::open(path, flags, Mode::empty()).unwrap();

        let mut modes = termios::tcgetattr(&device).unwrap();
        modes.output_modes.remove(OutputModes::OPOST);
        termios::tcsetattr(&device, OptionalActions::Now, &modes).unwrap();
        let size = Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&device, size).unwrap();

        let (mut screen, (sender, receiver)) = (File::from(screen), mpsc::channel());
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            // Linux reports the last close of the device as an error.
            while let Ok(len @ 1..) = screen.read(&mut bytes) {
                _ = sender.send(bytes[..len].to_vec());
            }
        });
        Self { device, screen: receiver, shown: Vec::new() }
    }

    /// For a process's stdin, stdout or stderr.
    pub(crate) fn device(&self) -> OwnedFd {
        self.device.try_clone().unwrap()
    }

    #[track_caller]
    pub(crate) fn wait_for(&mut self, text: &str) {
        let deadline = Instant::now() + PATIENCE;
        while !String::from_utf8_lossy(&self.shown).contains(text) {
            match self.screen.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => self.shown.extend(bytes),
                Err(_) => panic!("`{text}` is not in: {}", self.shown.escape_ascii()),
            }
        }
    }

    /// Everything that it has shown, once every process has let go of it. That must be UTF-8.
    #[track_caller]
    pub(crate) fn close(self) -> String {
        let Self { device, screen, mut shown } = self;
        drop(device);
        loop {
            match screen.recv_timeout(PATIENCE) {
                Ok(bytes) => shown.extend(bytes),
                Err(RecvTimeoutError::Disconnected) => return String::from_utf8(shown).unwrap(),
                Err(RecvTimeoutError::Timeout) => panic!("klamm hangs"),
            }
        }
    }
}
