//! Makes files of an input. Each section is a name, a line break and the content.
//!
//! Checksums are mended, and what a manifest repeats of its log is filled in:
//!
//! | Section | Becomes |
//! |---|---|
//! | `.log`, `.swap`, `.snapshot` | The same, with its CRCs |
//! | `.chunks` | A `.log` in compressed chunks of 100 bytes, and their table |
//! | `.table` | The table of chunks, in place of the true one |
//! | `.rsm-manifest` | The same, with the last log's length for `LEN` and the table for `TABLE` |

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::input::sections;
use crate::seal;

const CHUNK_LEN: usize = 100;

pub(super) fn files(data: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let (mut files, mut len, mut table) = (BTreeMap::new(), 0, Vec::new());
    for section in sections(data).into_iter().take(32) {
        let mut parts = section.splitn(2, |&byte| byte == b'\n');
        let mut name = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
        let mut bytes = parts.next().unwrap_or_default().to_vec();
        match name.rsplit_once('.').unwrap_or_default() {
            (_, "log" | "swap") => (len, bytes) = (bytes.len(), seal::crcs(&bytes)),
            (_, "snapshot") => bytes = seal::snapshot(&bytes).unwrap_or(bytes),
            (stem, "chunks") => {
                let frames: Vec<_> = seal::crcs(&bytes).chunks(CHUNK_LEN).map(compress).collect();
                (len, table) = (bytes.len(), table_of(&frames));
                (name, bytes) = (format!("{stem}.log"), frames.concat());
            }
            (_, "table") => table = bytes.clone(),
            (_, "rsm-manifest") => {
                let text = String::from_utf8_lossy(&bytes).replace("LEN", &len.to_string());
                bytes = text.replace("TABLE", &STANDARD.encode(compress(&table))).into();
            }
            _ => {}
        }
        files.insert(name, bytes);
    }
    files
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

/// The count, a base of 0 and a width of 4 if there are several, and the sizes.
fn table_of(frames: &[Vec<u8>]) -> Vec<u8> {
    let mut table = (frames.len() as u32).to_be_bytes().to_vec();
    if frames.len() > 1 {
        table.extend([0, 0, 0, 0, 4]);
    }
    table.extend(frames.iter().flat_map(|frame| (frame.len() as u32).to_be_bytes()));
    table
}
