//! Showing text that came from a cluster without letting it drive a terminal.

/// The text with each control character as an escape.
pub(crate) fn printable(text: &str) -> String {
    escaped(text, |c| c.escape_default().to_string())
}

/// JSON on one line. Its own rules let some control characters through.
pub(crate) fn printable_json(value: &serde_json::Value) -> String {
    escaped(&value.to_string(), |c| format!("\\u{:04x}", u32::from(c)))
}

/// Whether it is a control character (C0, DEL or C1), or reorders the text round it.
pub(super) fn drives_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if drives_terminal(c) { shown.push_str(&escape(c)) } else { shown.push(c) }
    }
    shown
}
