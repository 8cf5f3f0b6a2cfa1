//! Reading a log so that the page cache stays as the broker had it.

use std::fs::File;
use std::io;
use std::path::Path;

/// An open `.log`, of the length that it had then.
#[derive(Debug)]
pub(crate) struct LogFile {
    file: File,
    len: u64,
    cache: cache::Mode,
}

impl LogFile {
    /// Blocks.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        Ok(Self { cache: cache::Mode::of(&file), file, len })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Fills as much of the start of `into` as needs no waiting for the disk.
    pub(crate) fn read_cached(&self, at: u64, into: &mut [u8]) -> usize {
        self.cache.read_cached(&self.file, at, into)
    }

    /// Fills `into`, which starts with a byte that was not cached. Blocks.
    pub(crate) fn read_cold(&self, at: u64, into: &mut [u8]) -> io::Result<()> {
        let mut done = 0;
        while done < into.len() {
            match self.cache.read_cold(&self.file, at + done as u64, &mut into[done..]) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(read) => done += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Fills `into`. Blocks.
    pub(crate) fn read(&self, at: u64, into: &mut [u8]) -> io::Result<()> {
        let cached = self.read_cached(at, into);
        self.read_cold(at + cached as u64, &mut into[cached..])
    }
}

#[cfg(target_os = "linux")]
mod cache {
    use std::fs::File;
    use std::io::{self, IoSliceMut};
    use std::num::NonZero;
    use std::os::unix::fs::FileExt;

    use rustix::fs::{Advice, fadvise};
    use rustix::io::{Errno, ReadWriteFlags as Flags, preadv2};

    /// `RWF_DONTCACHE`, since Linux 6.14: a read drops the pages that it brought in, and no others.
    const DONTCACHE: Flags = Flags::from_bits_retain(0x80);

    /// The best that the kernel and the file system offer.
    #[derive(Debug, Clone, Copy)]
    pub(super) enum Mode {
        DropBehind,
        /// Drops the rest of a read from its first cold page on.
        Advise,
        /// Cold pages cannot be told from cached ones, so all stay.
        Plain,
    }

    impl Mode {
        pub(super) fn of(file: &File) -> Self {
            // Past the end, so that trying brings in no page.
            let takes =
                |flags| matches!(read(file, 1 << 62, &mut [0], flags), Ok(_) | Err(Errno::AGAIN));
            // Pages that the kernel read ahead would look as if the broker had them cached. They also
            // come in large folios, which are dropped half read: that cost half as much I/O again.
            if !takes(Flags::NOWAIT) || fadvise(file, 0, None, Advice::Random).is_err() {
                return Self::Plain;
            }
            if takes(Flags::NOWAIT | DONTCACHE) { Self::DropBehind } else { Self::Advise }
        }

        pub(super) fn read_cached(self, file: &File, at: u64, into: &mut [u8]) -> usize {
            match self {
                Self::DropBehind => read(file, at, into, Flags::NOWAIT | DONTCACHE).unwrap_or(0),
                Self::Advise => read(file, at, into, Flags::NOWAIT).unwrap_or(0),
                Self::Plain => 0,
            }
        }

        pub(super) fn read_cold(self, file: &File, at: u64, into: &mut [u8]) -> io::Result<usize> {
            if let Self::DropBehind = self {
                return Ok(read(file, at, into, DONTCACHE)?);
            }
            let len = file.read_at(into, at)?;
            if let Self::Advise = self {
                let page = rustix::param::page_size() as u64;
                let (start, end) = (at / page * page, (at + len as u64).next_multiple_of(page));
                if let Some(len) = NonZero::new(end - start) {
                    // It is only advice: the bytes are read either way.
                    let _ = fadvise(file, start, Some(len), Advice::DontNeed);
                }
            }
            Ok(len)
        }
    }

    fn read(file: &File, at: u64, into: &mut [u8], flags: Flags) -> Result<usize, Errno> {
        preadv2(file, &mut [IoSliceMut::new(into)], at, flags)
    }
}

#[cfg(not(target_os = "linux"))]
mod cache {
    use std::fs::File;
    use std::io;

    /// Other systems cannot say what is cached, so every read counts as cold and its pages stay.
    #[derive(Debug, Clone, Copy)]
    pub(super) struct Mode;

    impl Mode {
        pub(super) fn of(_: &File) -> Self {
            Self
        }

        pub(super) fn read_cached(self, _: &File, _: u64, _: &mut [u8]) -> usize {
            0
        }

        pub(super) fn read_cold(self, file: &File, at: u64, into: &mut [u8]) -> io::Result<usize> {
            #[cfg(unix)]
            return std::os::unix::fs::FileExt::read_at(file, into, at);
            #[cfg(windows)]
            return std::os::windows::fs::FileExt::seek_read(file, into, at);
        }
    }
}
