//! The sums over a whole inspection.

use klamm::inspect::{Event, Severity};

use crate::measure::grouped;

#[derive(Debug, Default)]
pub(super) struct Totals {
    pub(super) segments: u64,
    pub(super) bytes: u64,
    pub(super) batches: u64,
    pub(super) records: u64,
    pub(super) notes: u64,
    pub(super) damage: u64,
}

impl Totals {
    pub(super) fn add(&mut self, event: &Event) {
        match event {
            Event::Segment(segment) => {
                self.segments += 1;
                self.bytes += segment.len;
            }
            Event::Summary(summary) => {
                self.batches += summary.batches;
                self.records += summary.records;
            }
            Event::Finding(finding) if finding.severity == Severity::Damage => self.damage += 1,
            Event::Finding(_) => self.notes += 1,
            _ => {}
        }
    }
}

pub(super) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}
