//! The findings, for people and for scripts.

use std::fmt;

use serde_json::{Value, json};

use super::finding::{Finding, Section, Verdict};
use crate::output::Align::Left;
use crate::output::{Table, Tone};

/// Where the last column wraps, so that a line fits 100 cells.
const WIDTH: usize = 72;

#[derive(Debug)]
pub(super) struct Report(pub(super) Vec<Section>);

impl Report {
    pub(super) fn count(&self, status: &str) -> usize {
        let findings = self.0.iter().flat_map(|section| &section.findings);
        findings.filter(|finding| finding.verdict.status() == status).count()
    }

    pub(super) fn json(&self) -> Value {
        let findings = self.0.iter().flat_map(|section| {
            section.findings.iter().map(|finding| finding_json(&section.subject, finding))
        });
        json!({
            "findings": Value::from_iter(findings),
            "ok": self.count("ok"),
            "warn": self.count("warn"),
            "skip": self.count("skip"),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in &self.0 {
            let mut table = Table::new([("STATUS", Left), ("CHECK", Left), ("FINDING", Left)]);
            for Finding { check, verdict } in &section.findings {
                let tone = match verdict {
                    Verdict::Ok { .. } => Tone::Good,
                    Verdict::Warn { .. } => Tone::Warning,
                    Verdict::Skip { .. } => Tone::Faint,
                };
                for (index, line) in lines(verdict).iter().enumerate() {
                    let [status, check] =
                        if index == 0 { [verdict.status(), check] } else { [""; 2] };
                    table.push_toned([(tone, status), (Tone::Plain, check), (Tone::Plain, line)]);
                }
            }
            writeln!(f, "{}\n{table}", Tone::Heading.paint(&section.subject))?;
        }
        let [ok, warn, skip] = ["ok", "warn", "skip"].map(|status| self.count(status));
        writeln!(f, "{ok} fine, {warn} to change, {skip} not checked")
    }
}

fn finding_json(subject: &str, finding: &Finding) -> Value {
    let (seen, why, fix, reason) = match &finding.verdict {
        Verdict::Ok { seen } => (Some(seen), None, None, None),
        Verdict::Warn { seen, why, fix } => (Some(seen), Some(why), Some(fix), None),
        Verdict::Skip { reason } => (None, None, None, Some(reason)),
    };
    json!({
        "subject": subject,
        "check": finding.check,
        "status": finding.verdict.status(),
        "seen": seen,
        "why": why,
        "fix": fix,
        "reason": reason,
    })
}

fn lines(verdict: &Verdict) -> Vec<String> {
    match verdict {
        Verdict::Ok { seen } => wrapped("", seen),
        Verdict::Warn { seen, why, fix } => {
            [wrapped("", seen), wrapped("why: ", why), wrapped("fix: ", fix)].concat()
        }
        Verdict::Skip { reason } => wrapped("", reason),
    }
}

/// A command in backquotes stays on one line, so that it can be copied.
fn wrapped(label: &str, text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = text.split(|c| {
        is_quoted ^= c == '`';
        c == ' ' && !is_quoted
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            Some(_) => lines.push(format!("{:1$}{word}", "", label.len())),
            None => lines.push(format!("{label}{word}")),
        }
    }
    lines
}
