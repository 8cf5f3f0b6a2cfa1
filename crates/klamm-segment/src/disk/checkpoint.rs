//! The files in a log folder that hold one offset for each partition.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use klamm_chunk::TopicPartition;
use klamm_wire::Offset;

use crate::{Error, ErrorKind};

pub(super) const HIGH_WATERMARK: &str = "replication-offset-checkpoint";
pub(super) const LOG_START: &str = "log-start-offset-checkpoint";
pub(super) const CLEANER: &str = "cleaner-offset-checkpoint";

/// A topic's name has at most 249 bytes.
const MAX_LINE: u64 = 512;

/// The offset that the checkpoint at `path` has for `partition`, if it exists and lists it.
pub(super) fn offset(path: &Path, partition: &TopicPartition) -> Result<Option<Offset>, Error> {
    let mut file = match File::open(path) {
        Ok(file) => BufReader::new(file),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Error::io(path, &error)),
    };
    let (mut line, mut number) = (Vec::new(), 0);
    loop {
        line.clear();
        number += 1;
        let read = (&mut file).take(MAX_LINE).read_until(b'\n', &mut line);
        if read.map_err(|error| Error::io(path, &error))? == 0 {
            return Ok(None);
        }
        let text = str::from_utf8(&line).unwrap_or("?").trim();
        match (number, entry(text)) {
            (1, _) if text == "0" => {}
            (2, _) if text.parse::<u32>().is_ok() => {}
            (3.., Some((topic, index, offset))) => {
                if topic == partition.topic() && index == partition.partition().0 {
                    return Ok(Some(offset));
                }
            }
            (3.., None) if text.is_empty() => {}
            _ => {
                let message = format!("{}, line {number}: not a checkpoint's line", path.display());
                return Err(Error::new(ErrorKind::BadData, message));
            }
        }
    }
}

fn entry(line: &str) -> Option<(&str, i32, Offset)> {
    let (topic, rest) = line.split_once(' ')?;
    let (index, offset) = rest.split_once(' ')?;
    Some((topic, index.parse().ok()?, Offset(offset.parse().ok()?)))
}
