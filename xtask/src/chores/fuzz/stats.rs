//! The figures in libFuzzer's output.

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Stats {
    pub(super) runs: u64,
    /// The edges of the program's control flow that some input took, in dependencies too.
    pub(super) edges: u64,
}

impl Stats {
    /// Keeps the last value of each.
    pub(super) fn read(&mut self, line: &str) {
        let after = |label| line.split_once(label)?.1.split_whitespace().next()?.parse().ok();
        self.runs = after("stat::number_of_executed_units:").unwrap_or(self.runs);
        self.edges = after(" cov: ").unwrap_or(self.edges);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_last_figures() {
        let output = "#7\tINITED cov: 310 ft: 402 corp: 6/61b exec/s: 0 rss: 31Mb\n\
            #9000\tDONE   cov: 512 ft: 900 corp: 80/4Kb lim: 64 exec/s: 4500 rss: 33Mb\n\
            stat::number_of_executed_units: 9000\n\
            stat::peak_rss_mb:              33";
        let mut stats = Stats::default();
        output.lines().for_each(|line| stats.read(line));
        assert_eq!(stats, Stats { runs: 9000, edges: 512 });
    }
}
