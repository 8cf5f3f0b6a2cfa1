//! When to believe metadata that is older than what is known.

/// Counts the reports in a row that have a lower epoch or an earlier topic id than the known one.
///
/// Most come from a stale broker. They are right when a cluster was restored from a backup, and when
/// what we took for news was stale itself.
#[derive(Debug, Default)]
pub struct OlderReports(u32);

impl OlderReports {
    /// How many it takes, all while the known leader fails: several seconds and several brokers.
    pub const TO_GO_BACK: u32 = 10;

    /// Takes in a report, and says whether to act on it.
    pub fn believes(&mut self, is_older: bool, is_failing: bool) -> bool {
        let count = if is_older && is_failing { self.0 + 1 } else { 0 };
        self.0 = count % Self::TO_GO_BACK;
        !is_older || count == Self::TO_GO_BACK
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needed(reports: &mut OlderReports) -> Option<u32> {
        (1..100).find(|_| reports.believes(true, true))
    }

    #[test]
    fn only_an_unbroken_run_of_reports_while_failing_is_believed() {
        let mut reports = OlderReports::default();
        assert_eq!([needed(&mut reports), needed(&mut reports)], [Some(10); 2]);
        for (is_older, is_failing) in [(true, false), (false, true)] {
            assert!((0..9).all(|_| !reports.believes(true, true)));
            assert_eq!(reports.believes(is_older, is_failing), !is_older);
            assert_eq!(needed(&mut reports), Some(10));
        }
    }
}
