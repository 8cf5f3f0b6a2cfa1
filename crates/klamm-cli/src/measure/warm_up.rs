//! Telling the allocations of warming up from those that go on.

/// At least half of these are in use, so the middle of a pass is found to within about 1%.
const MARKS: usize = 256;

/// The allocation count along a pass whose length is not known beforehand. Noting a count does not
/// allocate: when the marks run out, they are thinned and spaced twice as far apart.
#[derive(Debug)]
pub(super) struct Timeline {
    /// The first mark in each stretch of `spacing` records.
    marks: Vec<Mark>,
    spacing: u64,
    latest: Mark,
}

#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    records: u64,
    allocations: u64,
}

impl Timeline {
    pub(super) fn new() -> Self {
        Self { marks: Vec::with_capacity(MARKS), spacing: 1, latest: Mark::default() }
    }

    /// Notes the totals after a chunk, or a stretch of sent records.
    pub(super) fn note(&mut self, records: u64, allocations: u64) {
        self.latest = Mark { records, allocations };
        while self.marks.len() == MARKS {
            self.spacing *= 2;
            self.marks.dedup_by_key(|mark| mark.records / self.spacing);
        }
        if self.marks.last().is_none_or(|last| last.records / self.spacing < records / self.spacing)
        {
            self.marks.push(self.latest);
        }
    }

    /// The allocations from the last mark in the first half of the records to the last chunk. With no
    /// mark there, nothing was warm, and it is all of them.
    pub(super) fn allocations_in_second_half(&self) -> u64 {
        let middle = self.marks.iter().rfind(|mark| mark.records <= self.latest.records / 2);
        self.latest.allocations - middle.map_or(0, |mark| mark.allocations)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pass of 100,000 chunks, in which those at `allocating` allocate once each.
    fn after_warm_up(allocating: &[u64]) -> u64 {
        let (mut timeline, mut allocations) = (Timeline::new(), 0);
        for chunk in 1..=100_000 {
            allocations += u64::from(allocating.contains(&chunk));
            timeline.note(chunk * 7, allocations);
        }
        assert_eq!(timeline.marks.capacity(), MARKS);
        timeline.allocations_in_second_half()
    }

    #[test]
    fn only_the_second_half_counts() {
        assert_eq!(after_warm_up(&[1, 2, 49_000]), 0);
        assert_eq!(after_warm_up(&[1, 50_001, 100_000]), 2);
    }

    #[test]
    fn a_pass_of_one_chunk_is_never_warm() {
        let mut timeline = Timeline::new();
        assert_eq!(timeline.allocations_in_second_half(), 0);
        timeline.note(500, 40);
        assert_eq!(timeline.allocations_in_second_half(), 40);
    }
}
