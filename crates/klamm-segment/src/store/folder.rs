//! A local folder as a store.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{self, MAIN_SEPARATOR, Path, PathBuf};

use super::{Object, Page, Query, Reply, Sink, Store, StoreError, StoreErrorKind};

/// The most that a download holds besides the reader's own buffer.
const PIECE: u64 = 256 << 10;

/// A folder in one of the layouts of tiered storage, such as a mounted or copied bucket.
///
/// It only reads, and does so on tokio's blocking threads.
#[derive(Debug, Clone)]
pub struct Folder {
    base: PathBuf,
    root: String,
    prefix: String,
}

impl Folder {
    /// The store at `path`, which is not looked at until it is listed.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let mut base = path::absolute(path).unwrap_or_else(|_| path.to_owned());
        // The names of the folder and its parents may say which topic it holds, so keys keep them.
        let mut prefix = String::new();
        while let Some(name) = base.file_name().and_then(|name| name.to_str()) {
            prefix = if prefix.is_empty() { name.to_owned() } else { format!("{name}/{prefix}") };
            base.pop();
        }
        let root = base.display().to_string();
        let root = format!("{}{MAIN_SEPARATOR}", root.trim_end_matches(MAIN_SEPARATOR));
        Self { base, root, prefix }
    }
}

impl Store for Folder {
    fn root(&self) -> &str {
        &self.root
    }

    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page> {
        let (base, prefix, recursive) =
            (self.base.clone(), query.prefix.to_owned(), query.recursive);
        Box::pin(unblock(move || {
            let mut page = Page::default();
            list_level(&base, &prefix, &mut page)?;
            // The system's limit on links in one path ends a cycle of them, with an error.
            while let Some(folder) = page.folders.pop_if(|_| recursive) {
                list_level(&base, &folder, &mut page)?;
            }
            Ok(page)
        }))
    }

    fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()> {
        let (path, listed) = (self.base.join(&object.key), object.clone());
        let mut download = Download { path, listed, file: None, range, piece: Vec::new() };
        Box::pin(async move {
            while !download.range.is_empty() {
                download = unblock(move || download.read_piece().map(|()| download)).await?;
                sink(&download.piece)?;
            }
            Ok(())
        })
    }
}

fn list_level(base: &Path, prefix: &str, page: &mut Page) -> io::Result<()> {
    let (folder, start) = prefix.split_at(prefix.rfind('/').map_or(0, |slash| slash + 1));
    for entry in unless_gone(fs::read_dir(base.join(folder)))?.into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name();
        // No layout has a name that is not UTF-8.
        let Some(name) = name.to_str().filter(|name| name.starts_with(start)) else { continue };
        match unless_gone(fs::metadata(entry.path()))? {
            Some(found) if found.is_dir() => page.folders.push(format!("{folder}{name}/")),
            Some(found) if found.is_file() => {
                let object = Object::new(format!("{folder}{name}"), found.len());
                page.objects.push(object.with_version(version(&found)));
            }
            _ => {}
        }
    }
    Ok(())
}

fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

fn version(file: &Metadata) -> String {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    let inode = 0;
    let modified =
        file.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{inode:x}-{:x}-{:x}", modified.unwrap_or_default().as_nanos(), file.len())
}

struct Download {
    path: PathBuf,
    listed: Object,
    file: Option<File>,
    /// What is still to be read.
    range: Range<u64>,
    piece: Vec<u8>,
}

impl Download {
    fn read_piece(&mut self) -> Result<(), StoreError> {
        let file = match &mut self.file {
            Some(file) => file,
            closed => closed.insert(File::open(&self.path)?),
        };
        let len = PIECE.min(self.range.end - self.range.start);
        self.piece.resize(len as usize, 0);
        file.seek(SeekFrom::Start(self.range.start))?;
        let read = file.read_exact(&mut self.piece);

        // Checked after the read, since the plugins write in place.
        let now = file.metadata()?;
        let is_same = self.listed.version.as_ref().is_none_or(|listed| *listed == version(&now));
        if !is_same || now.len() != self.listed.size {
            return Err(StoreError::changed());
        }
        self.range.start += len;
        Ok(read?)
    }
}

async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    let ended = |error| StoreError::new(StoreErrorKind::Other, error);
    tokio::task::spawn_blocking(work).await.map_err(ended)?
}
