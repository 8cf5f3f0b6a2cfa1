//! The counts that a run prints.

use std::fmt::{self, Display, Formatter};

use super::growth::MEASURES;
use super::{coverage, groups};
use crate::chaos::Kind;
use crate::history::History;

pub(crate) struct Summary<'a>(pub(crate) &'a History);

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.records(f)?;
        self.groups(f)?;
        self.faults(f)?;
        self.survivors(f)
    }
}

impl Summary<'_> {
    fn records(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let History { writes, log, .. } = self.0;
        let sent: usize = writes.sent.iter().map(|it| (it.end - it.start) as usize).sum();
        let (acked, aborted) = (writes.acked.len() + writes.unplaced.len(), writes.aborted.len());
        let (unwritten, by_java) =
            (writes.unwritten.len(), coverage::committed_in_transactions(writes));
        let in_doubt = sent.saturating_sub(acked + aborted + unwritten);
        let stored = log.iter().map(Vec::len).sum();
        row(
            f,
            "records",
            ["sent", "acknowledged", "aborted", "not written", "in doubt", "in the log"],
        )?;
        row(f, "", [sent, acked, aborted, unwritten, in_doubt, stored])?;
        writeln!(f, "Java wrote the aborted records, and {by_java} of the acknowledged.\n")
    }

    fn groups(&self, f: &mut Formatter<'_>) -> fmt::Result {
        row(f, "group", ["members", "delivered", "repeated", "commits", "partitions lost"])?;
        for group in &self.0.groups {
            let counts = groups::deliveries(group, &self.0.log);
            let repeated = counts.map(|count| count.saturating_sub(1) as usize).sum();
            let (members, delivered) = (group.members.len(), group.reads().count());
            row(
                f,
                group.name,
                [members, delivered, repeated, group.commits.len(), group.losses()],
            )?;
        }
        writeln!(f)
    }

    fn faults(&self, f: &mut Formatter<'_>) -> fmt::Result {
        row(f, "faults", Kind::ALL.map(Kind::name))?;
        for target in coverage::targets() {
            row(f, target, Kind::ALL.map(|kind| coverage::count(&self.0.faults, target, kind)))?;
        }
        writeln!(f)
    }

    fn survivors(&self, f: &mut Formatter<'_>) -> fmt::Result {
        row(f, "early, late", MEASURES.iter().map(|it| it.name).chain(["longest stall"]))?;
        for survivor in &self.0.survivors {
            let levels = MEASURES.iter().map(|measure| {
                let levels = measure.early_and_late(&survivor.samples, self.0.length);
                levels.map_or("unknown".into(), |(early, late)| format!("{early}, {late}"))
            });
            let stall = format!("{} s", coverage::longest_stall(&survivor.samples));
            row(f, &survivor.name, levels.chain([stall]))?;
        }
        let limits = MEASURES.iter().map(|measure| format!("+{}", measure.limit));
        row(f, "limit", limits.chain([format!("{} s", coverage::STALL_LIMIT)]))
    }
}

fn row(f: &mut Formatter<'_>, title: &str, cells: impl IntoIterator<Item: Display>) -> fmt::Result {
    write!(f, "{title:11}")?;
    cells.into_iter().try_for_each(|cell| write!(f, " {cell:>15}"))?;
    writeln!(f)
}
