//! `klamm demo`.

use crate::klamm;

/// Its stderr is the broker's too, so the run ends only if the broker's process does.
#[test]
fn the_demo_reads_back_what_it_wrote() {
    for (records, shown, formats) in [(1, "1", 1), (20_003, "20,003", 7)] {
        let text = klamm(&format!("demo -q --records {records}")).text();
        let row = text.lines().find(|row| row.starts_with("records")).unwrap();
        assert_eq!(row.split_whitespace().nth(1), Some(shown));
        assert_eq!(text.matches(r#"{"id":"#).count(), formats, "{text}");
        assert!(text.ends_with("match what was written.\n"), "{text}");
    }
}

#[test]
fn the_broker_ends_when_its_stdin_does() {
    assert!(klamm("demo-broker --records 1").json()[0].is_string());
}
