//! Prints the table, for a terminal and for the docs.

use std::fmt::{self, Display, Write};

use super::table::{IGNORED, REFUSED, Refused, SECTIONS, Scope};

const WIDTH: usize = 80;
const INDENT: &str = "    ";

/// Every property name that klamm applies, ignores or refuses, from
/// [`Properties::reference`](super::Properties::reference). `Display` gives plain text for a
/// terminal, ending in a line break.
#[derive(Debug, Clone, Copy)]
pub struct PropertyReference(());

impl PropertyReference {
    pub(super) fn new() -> Self {
        Self(())
    }

    /// The same as Markdown tables, each under a third-level heading.
    #[doc(hidden)]
    pub fn markdown(&self) -> String {
        let mut lines = Vec::new();
        for section in SECTIONS {
            let title = section.title;
            lines.push(format!("### {title}\n\n| Property | Default | Meaning |\n|---|---|---|"));
            lines.extend(section.rows.iter().map(|row| {
                let default = code(row.default.split_whitespace());
                format!("| {} | {default} | {} |", code(row.names()), row.about)
            }));
            lines.push(String::new());
        }
        let row = |names: &str, text: &str| format!("| {} | {text} |", code(names.split(' ')));
        lines.push("### Ignored\n\n| Properties | The note says |\n|---|---|".to_owned());
        lines.extend(IGNORED.iter().map(|group| row(group.names, group.reason)));
        lines.push("\n### Refused\n\n| Properties | When | The error says |".to_owned());
        lines.push("|---|---|---|".to_owned());
        lines.extend(
            REFUSED.iter().map(|group| {
                row(group.names, &format!("{} | {}", when(group.scope), refusal(group)))
            }),
        );
        lines.join("\n") + "\n"
    }
}

impl Display for PropertyReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in SECTIONS {
            writeln!(f, "{}\n", section.title.to_uppercase())?;
            for row in section.rows {
                f.write_str(&row.names().collect::<Vec<_>>().join(", "))?;
                if !row.default.is_empty() {
                    write!(f, " (default: {})", row.default)?;
                }
                f.write_char('\n')?;
                wrap(f, INDENT, &row.about.replace('`', ""))?;
            }
            f.write_char('\n')?;
        }
        writeln!(f, "IGNORED, WITH ONE NOTE\n")?;
        for group in IGNORED {
            wrap(f, "", &format!("{}:", group.reason))?;
            wrap(f, INDENT, group.names)?;
        }
        writeln!(f, "\nREFUSED\n")?;
        for group in REFUSED {
            wrap(f, "", group.names)?;
            wrap(f, INDENT, &format!("{}: {}", when(group.scope), refusal(group)))?;
        }
        Ok(())
    }
}

fn code<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn when(scope: Scope) -> String {
    match scope {
        Scope::Always => "Always".to_owned(),
        Scope::Producer => "For a producer".to_owned(),
        Scope::Tls => "With TLS".to_owned(),
        Scope::Sasl => "With SASL".to_owned(),
        Scope::Mechanism(name) => format!("With {name}"),
    }
}

fn refusal(group: &Refused) -> String {
    match group.harmless {
        [] => group.advice.to_owned(),
        values => format!("{} (values that pass: {})", group.advice, values.join(", ")),
    }
}

fn wrap(f: &mut fmt::Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    let mut line = String::new();
    for word in text.split(' ') {
        if !line.is_empty() && indent.len() + line.len() + word.len() > WIDTH {
            writeln!(f, "{indent}{}", std::mem::take(&mut line).trim_end())?;
        }
        write!(line, "{word} ")?;
    }
    writeln!(f, "{indent}{}", line.trim_end())
}
