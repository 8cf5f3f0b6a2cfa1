//! A topic cannot drive the terminal, and a pipe gets the exact bytes.

use klamm_testkit::{Cluster, Header, NewRecord};

use crate::support::terminal::Terminal;
use crate::{Klamm, cluster_with, consume, klamm};

/// C0, DEL, C1, a lone C1 byte, half a character, a reordering mark, and harmless text.
const HOSTILE: &[u8] = b"\x1b[2J\r\n\x7f\xc2\x9b\x9b\xe2\x82 \xe2\x80\xae\xc3\xa9\"";
const PLAIN: &str = r#"\x1b[2J\r\n\x7f\u{9b}\x9b\xe2\x82 \u{202e}é""#;
const JSON: &str = r#""\u001B[2J\r\n\u007f\u009b\\x9b\\xe2\\x82 \u202eé\"""#;

#[track_caller]
fn shown(command: Klamm) -> String {
    let terminal = Terminal::open();
    command.stdout(terminal.device()).text();
    terminal.close()
}

fn hostile() -> Cluster {
    let headers = [Header::new(HOSTILE, Some(HOSTILE))];
    cluster_with([NewRecord::new().key(HOSTILE).value(HOSTILE).headers(&headers)])
}

#[test]
fn every_field_is_escaped_but_not_the_users_own_format() {
    let cluster = hostile();
    assert_eq!(shown(consume(&cluster, "-e")), format!("{PLAIN}\n"));
    assert_eq!(
        shown(consume(&cluster, r"-e -f \x1b[1m%k\t%h\t%R\n")),
        format!("\x1b[1m{PLAIN}\t{PLAIN}={PLAIN}\t\\x00\\x00\\x00\\x13\n")
    );
    assert_eq!(shown(consume(&cluster, "-eq -G g -o beginning")), format!("{PLAIN}\n"));
}

#[test]
fn a_pipe_gets_the_exact_bytes_even_beside_a_terminal() {
    let (cluster, terminal) = (hostile(), Terminal::open());
    let command = consume(&cluster, "-e -f %k%s").stdin(terminal.device());
    assert_eq!(command.stderr(terminal.device()).run().bytes(), HOSTILE.repeat(2));
    assert_eq!(terminal.close(), "");
}

#[test]
fn json_stays_json() {
    let line = shown(consume(&hostile(), "-eqJ"));
    let fields = format!(r#""headers":[{JSON},{JSON}],"key":{JSON},"payload":{JSON}}}"#);
    assert!(line.trim_end().ends_with(&fields), "{line}");

    let (name, value) = ("\x7f\u{9b}", "{\n\"\u{9b}\": 1}");
    let cluster = cluster_with([NewRecord::new().value(value).headers(&[Header::new(name, None)])]);
    for flag in ["-J", "--embed-json", "--jsonl"] {
        let line = shown(consume(&cluster, "-e").arg(flag));
        assert!(line.is_ascii() && !line.trim_end().contains(char::is_control), "{line}");
        let piped = consume(&cluster, "-e").arg(flag).json();
        assert_eq!(serde_json::from_str::<serde_json::Value>(&line).unwrap(), piped);
    }
}

#[test]
fn the_name_of_a_topic_is_escaped() {
    let (cluster, topic) = (Cluster::start().unwrap(), "a\x1b\u{9b}");
    cluster.create_topic(topic, 1);
    cluster.append(topic, 0, ["v"]);
    let read =
        |flags| klamm(&format!("consume -b {} -e {flags} -t", cluster.bootstrap())).arg(topic);
    assert_eq!(shown(read("-f %t")), r"a\x1b\u{9b}");
    for flag in ["-J", "--jsonl"] {
        assert!(shown(read(flag)).starts_with(r#"{"topic":"a\u001b\u009b","#));
    }
}

#[test]
fn a_value_larger_than_the_buffer_is_escaped_whole() {
    let cluster = cluster_with(["é\x07".repeat(30_000)]);
    assert!(shown(consume(&cluster, "-e -f %s")) == r"é\x07".repeat(30_000));
}
