//! The results as Markdown.

use std::iter;

use super::bench::{Grid, Sample, Table};
use super::contender::BARE;
use super::results::{Entry, Outcome, Results, Setup, mib};
use super::workload::{self, Field, Way, Workload};

const ABSENT: &str = "-";

pub(super) fn markdown(results: &Results) -> String {
    let is_live = |it: &Workload| matches!(it.way, Way::Live { .. });
    let is_open = |it: &Workload| matches!(it.field, Field::All | Field::BareAndBarnabas);
    let open = outcomes(results, is_open);
    let stored = outcomes(results, |it| is_open(it) && !is_live(it));
    let with_bare: Vec<_> = open.iter().copied().filter(|it| it.finisher(BARE).is_some()).collect();
    let by_contender = |title: &str, rows: &[&Outcome], cell: Cell| {
        let table = grid(&results.setup.contenders, rows, cell);
        (!rows.is_empty()).then(|| format!("## {title}\n\n{table}"))
    };

    let sections = [
        Some(setup(&results.setup)),
        by_contender("CPU per record, as a multiple of bare's", &with_bare, over_bare),
        by_contender("CPU per record, in nanoseconds", &open, |_, it| spread(&it.cpu_nanos(), 0)),
        by_contender("Million records a second", &stored, |_, it| {
            spread(&it.millions_a_second(), 2)
        }),
        by_contender("Peak RSS, in MiB", &open, |_, it| format!("{:.0}", it.peak_mib())),
        results.outcome("workers").map(workers),
        scale(results),
        live(&outcomes(results, is_live)),
    ];
    let sections = sections.into_iter().flatten().chain(results.sections.iter().cloned());
    sections.collect::<Vec<_>>().join("\n")
}

type Cell = fn(&Outcome, &Entry) -> String;

fn outcomes(results: &Results, wanted: impl Fn(&Workload) -> bool) -> Vec<&Outcome> {
    workload::all().filter(wanted).filter_map(|it| results.outcome(it.name)).collect()
}

fn setup(setup: &Setup) -> String {
    let Setup { hardware, rounds, versions, properties, .. } = setup;
    let settings = match &properties[..] {
        [] => "its default settings".into(),
        _ => format!("**`-X {}`**", properties.join(" -X ")),
    };
    format!(
        "{hardware}.\n{}.\nklamm has {settings}. Figures are the median and range of each contender's \
         turns, {rounds} a workload. A dash is for one that cannot take part.\n",
        versions.join(", "),
    )
}

fn grid(contenders: &[String], outcomes: &[&Outcome], cell: Cell) -> Grid {
    let head = iter::once("Workload".to_owned()).chain(contenders.iter().cloned()).collect();
    let row = |outcome: &&Outcome| {
        let cells = contenders.iter().map(|contender| match outcome.entry(contender) {
            None => ABSENT.into(),
            Some(entry) if entry.is_finished() => cell(outcome, entry),
            Some(_) => "failed".into(),
        });
        iter::once(format!("`{}`", outcome.workload)).chain(cells).collect()
    };
    Grid(iter::once(head).chain(outcomes.iter().map(row)).collect())
}

fn over_bare(outcome: &Outcome, entry: &Entry) -> String {
    match outcome.over_bare(entry) {
        _ if entry.contender == BARE => format!("{:.0} ns", entry.cpu_nanos().median()),
        Some(ratios) => spread(&ratios, if ratios.median() < 2.0 { 2 } else { 1 }),
        None => ABSENT.into(),
    }
}

/// Narrower than the sample's own form, for tables of many columns.
fn spread(sample: &Sample, digits: usize) -> String {
    let (median, (least, most)) = (sample.median(), sample.range());
    if least == most {
        return format!("{median:.digits$}");
    }
    format!("{median:.digits$} ({least:.digits$}–{most:.digits$})")
}

fn finishers(outcome: &Outcome) -> impl Iterator<Item = &Entry> {
    outcome.entries.iter().filter(|entry| entry.is_finished())
}

fn workers(outcome: &Outcome) -> String {
    let head =
        ["Client", "Million records a second", "× one worker", "CPU ns a record", "Peak MiB"];
    let mut table = Table::new(head);
    for entry in finishers(outcome) {
        let build = entry.contender.split(" --workers").next().unwrap_or_default();
        let gain = outcome.finisher(&format!("{build} --workers 1")).map(|one| {
            let rounds = one.turns.iter().zip(&entry.turns);
            spread(&rounds.map(|(one, own)| one.seconds / own.seconds).collect(), 2)
        });
        table.push([
            entry.contender.clone(),
            spread(&entry.millions_a_second(), 2),
            gain.unwrap_or(ABSENT.into()),
            spread(&entry.cpu_nanos(), 0),
            format!("{:.0}", entry.peak_mib()),
        ]);
    }
    format!("## Worker threads, on `zstd`\n\n{table}")
}

fn scale(results: &Results) -> Option<String> {
    let head = ["Workload", "Client", "CPU ns a record", "× `base`", "× bare", "Peak MiB"];
    let (mut table, outcomes) = (Table::new(head), outcomes(results, |it| it.field == Field::Bare));
    for outcome in &outcomes {
        for entry in finishers(outcome) {
            let base = results.outcome("base").and_then(|base| base.finisher(&entry.contender));
            let growth = base.map(|it| entry.cpu_nanos().median() / it.cpu_nanos().median());
            table.push([
                format!("`{}`", outcome.workload),
                entry.contender.clone(),
                spread(&entry.cpu_nanos(), 0),
                growth.map_or(ABSENT.into(), |it| format!("{it:.2}")),
                outcome.over_bare(entry).map_or(ABSENT.into(), |it| spread(&it, 2)),
                format!("{:.1}", entry.peak_mib()),
            ]);
        }
    }
    let title = "## Ten times the records (`long`), and 6,000 partitions (`widest`)";
    (!outcomes.is_empty()).then(|| format!("{title}\n\n{table}"))
}

fn live(outcomes: &[&Outcome]) -> Option<String> {
    let head =
        ["Workload", "Client", "Records a second", "% of one core", "RSS in MiB, in the last turn"];
    let mut table = Table::new(head);
    for outcome in outcomes {
        for entry in finishers(outcome) {
            table.push([
                format!("`{}`", outcome.workload),
                entry.contender.clone(),
                format!("{:.0}", entry.millions_a_second().median() * 1e6),
                spread(&entry.percent_of_a_core(), 1),
                over_time(&entry.turns[entry.turns.len() - 1].resident_bytes),
            ]);
        }
    }
    (!outcomes.is_empty()).then(|| format!("## Following a live topic\n\n{table}"))
}

/// The first, the middle and the last of one sample a second.
fn over_time(bytes: &[u64]) -> String {
    let mut seconds = vec![1, bytes.len().div_ceil(2), bytes.len()];
    seconds.dedup();
    let at = |second: usize| {
        Some(format!("{:.1} at {second} s", mib(*bytes.get(second.checked_sub(1)?)?)))
    };
    seconds.into_iter().filter_map(at).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::super::results::Turn;
    use super::*;

    fn entry(contender: &str, records: u64, cpu_seconds: &[f64]) -> Entry {
        let turn = |&cpu_seconds: &f64| Turn {
            seconds: 1.0,
            cpu_seconds,
            peak_bytes: 0,
            resident_bytes: Vec::new(),
        };
        Entry { turns: cpu_seconds.iter().map(turn).collect(), ..Entry::new(contender, records) }
    }

    #[test]
    fn ratios_are_per_record_and_within_a_round() {
        let broken =
            Entry { failure: Some("a wrong checksum".into()), ..entry("broken", 4, &[1.0]) };
        let bare = entry(BARE, 4_000_000, &[1.0, 2.0, 4.0]);
        let entries = vec![bare, entry("slow", 1_000_000, &[1.0, 3.0, 2.0]), broken];
        let outcome = Outcome { workload: "plain".into(), entries };
        let columns = [BARE, "slow", "broken", "absent"].map(String::from);
        let table = grid(&columns, &[&outcome], over_bare);
        assert_eq!(table.0[1], ["`plain`", "500 ns", "4.0 (2.0–6.0)", "failed", "-"]);
    }
}
