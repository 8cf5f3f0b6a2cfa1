//! A local folder as a store.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{self, MAIN_SEPARATOR, Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Object, Page, Query, Reply, Sink, Store, StoreError, StoreErrorKind};

/// The most that a download holds besides the reader's own buffer.
const PIECE: u64 = 256 << 10;
/// On a mounted bucket each file's size takes a request, and the reader gives up on a slow page.
const PAGE_TIME: Duration = Duration::from_secs(5);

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
        let after = query.page.map(str::to_owned);
        Box::pin(unblock(move || {
            let query = Query { prefix: &prefix, recursive, page: after.as_deref() };
            Ok(list_page(&base, query, PAGE_TIME)?)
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

/// Lists in the order of the keys. After `time` the page ends, and its last key names the next.
fn list_page(base: &Path, query: Query<'_>, time: Duration) -> io::Result<Page> {
    let (mut page, after) = (Page::default(), query.page.unwrap_or(""));
    let mut pending = children(base, query.prefix)?;
    // Only from here, since each page reads the names anew.
    let deadline = Instant::now() + time;
    while let Some(key) = pending.pop() {
        let holds_the_rest = after.strip_prefix(&key).is_some_and(|rest| rest.starts_with('/'));
        if !holds_the_rest && key.split('/').le(after.split('/')) {
            continue;
        }
        match unless_gone(fs::metadata(base.join(&key)))? {
            // The system's limit on links in one path ends a cycle of them, with an error.
            Some(found) if found.is_dir() && query.recursive => {
                pending.extend(children(base, &format!("{key}/"))?);
                continue;
            }
            Some(found) if found.is_dir() => page.folders.push(format!("{key}/")),
            Some(found) if found.is_file() => {
                page.objects.push(Object::new(&key, found.len()).with_version(version(&found)));
            }
            _ => {}
        }
        if !pending.is_empty() && Instant::now() >= deadline {
            page.next = Some(key);
            break;
        }
    }
    Ok(page)
}

/// The keys in one folder that start with `prefix`, last first.
fn children(base: &Path, prefix: &str) -> io::Result<Vec<String>> {
    let (folder, start) = prefix.split_at(prefix.rfind('/').map_or(0, |slash| slash + 1));
    let mut keys = Vec::new();
    for entry in unless_gone(fs::read_dir(base.join(folder)))?.into_iter().flatten() {
        let name = entry?.file_name();
        // No layout has a name that is not UTF-8.
        let name = name.to_str().filter(|name| name.starts_with(start));
        keys.extend(name.map(|name| format!("{folder}{name}")));
    }
    keys.sort_unstable_by(|a, b| b.cmp(a));
    Ok(keys)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_listing_comes_in_pages_that_have_each_key_once() {
        let base = tempfile::tempdir().unwrap();
        let files = ["a/1", "a/b/2", "a/b.3", "a-4", "c"];
        fs::create_dir_all(base.path().join("a/b")).unwrap();
        files.iter().for_each(|key| fs::write(base.path().join(key), "").unwrap());
        for (recursive, expected) in [(true, &files[..]), (false, &["a/", "a-4", "c"])] {
            let (mut keys, mut next) = (Vec::new(), None::<String>);
            for _ in expected {
                let query = Query { prefix: "", recursive, page: next.as_deref() };
                let page = list_page(base.path(), query, Duration::ZERO).unwrap();
                keys.extend(page.objects.into_iter().map(|it| it.key).chain(page.folders));
                next = page.next;
            }
            assert_eq!((keys, next), (expected.iter().map(|it| it.to_string()).collect(), None));
        }
    }
}
