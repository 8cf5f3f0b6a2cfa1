//! The lines of a history that are not a member's facts.

use std::fmt::{self, Display};
use std::ops::Range;

use super::{Record, Sample, Span};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Note {
    /// It comes before the first of these is sent.
    Sending(Range<u64>),
    /// It has a receipt, and if it is in a transaction, that is committed.
    Acked(Record),
    /// It has a receipt without an offset, as a repeat can get.
    Unplaced(u64),
    /// Its error says that it is not in the log.
    Unwritten(u64),
    /// It is in the log, in a transaction that is never committed.
    Aborted(u64),
    /// A member has finished its work on these, and is about to mark them.
    Done(Span),
    Sample(Sample),
}

impl Note {
    /// The reverse of `Display`.
    pub(super) fn parse(line: &str) -> Option<Self> {
        let (verb, rest) = line.split_once(' ')?;
        let numbers: Vec<u64> = rest.split(' ').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        Some(match (verb, numbers.as_slice()) {
            ("sending", &[first, end]) => Self::Sending(first..end),
            ("acked", &[partition, offset, number]) => {
                Self::Acked(Record { partition: partition as usize, offset: offset as i64, number })
            }
            ("unplaced", &[number]) => Self::Unplaced(number),
            ("unwritten", &[number]) => Self::Unwritten(number),
            ("aborted", &[number]) => Self::Aborted(number),
            ("done", &[partition, first, last]) => Self::Done(Span {
                partition: partition as usize,
                first: first as i64,
                last: last as i64,
            }),
            ("sample", &[second, records, memory_kib, sockets, tasks]) => {
                Self::Sample(Sample { second, records, memory_kib, sockets, tasks })
            }
            _ => return None,
        })
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sending(numbers) => write!(f, "sending {} {}", numbers.start, numbers.end),
            Self::Acked(it) => write!(f, "acked {} {} {}", it.partition, it.offset, it.number),
            Self::Unplaced(number) => write!(f, "unplaced {number}"),
            Self::Unwritten(number) => write!(f, "unwritten {number}"),
            Self::Aborted(number) => write!(f, "aborted {number}"),
            Self::Done(it) => write!(f, "done {} {} {}", it.partition, it.first, it.last),
            Self::Sample(Sample { second, records, memory_kib, sockets, tasks }) => {
                write!(f, "sample {second} {records} {memory_kib} {sockets} {tasks}")
            }
        }
    }
}

#[test]
fn notes_are_read_as_they_were_written() {
    let lines =
        "sending 1 2,acked 1 2 3,unplaced 1,unwritten 1,aborted 1,done 1 2 3,sample 1 2 3 4 5";
    for line in lines.split(',') {
        assert_eq!(Note::parse(line).unwrap().to_string(), line);
    }
    assert_eq!(Note::parse("acked 1 2"), None);
}
