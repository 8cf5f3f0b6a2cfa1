//! Modes, defaults and refusals.

use klamm_testkit::{ApiKey, Cluster, Offset};

use super::kcat;
use crate::{cluster_with, consume, klamm};

#[test]
fn flags_cluster_repeat_and_stand_anywhere() {
    let cluster = cluster_with([("k", "a"), ("k", "b"), ("k", "c")]);
    for (flags, expected) in [
        ("-Cett", "a\nb\nc\n"),
        ("-t missing -e -t t -o -2 -CO -D, -K=", "k=b,k=c,"),
        ("-C -t t -c2 -uf-%s -z gzip -k ignored", "-a-b"),
        ("t -qeG g -o beginning -p 7 -D=", "a=b=c="),
    ] {
        assert_eq!(kcat(&cluster, flags).text(), expected, "{flags}");
    }
    assert_eq!(cluster.committed("g", "t", 0), Some(Offset(3)));
    for start in ["t -G h -o 2", "kcat -C -t t -o 2", "-q consume -t t -o 2"] {
        assert_eq!(klamm(&format!("{start} -qe -b {}", cluster.bootstrap())).text(), "c\n");
    }
    assert_eq!(kcat(&cluster, "-C -t t -c 1 --jsonl").json()["value"], "YQ==");
}

#[cfg(unix)]
#[test]
fn an_attached_value_need_not_be_utf_8() {
    use std::os::unix::ffi::OsStrExt;

    let flag = std::ffi::OsStr::from_bytes(b"-eD\xff");
    assert_eq!(kcat(&cluster_with(["a"]), "-C -t t").arg(flag).run().bytes(), b"a\xff");
}

#[cfg(unix)]
#[test]
fn with_no_mode_a_terminal_on_stdin_consumes() {
    let (cluster, terminal) = (cluster_with(["a"]), crate::support::terminal::Terminal::open());
    let finished = kcat(&cluster, "-t t -e").stdin(terminal.device()).run();
    assert_eq!((finished.code, &*finished.stdout), (Some(0), &b"a\n"[..]));
    assert!(finished.stderr.starts_with("mode: consuming"), "{}", finished.stderr);
}

#[test]
fn with_no_mode_anything_else_on_stdin_is_produced() {
    let cluster = cluster_with(["a"]);
    let finished = kcat(&cluster, "-t t").input("b\n").run();
    assert!(finished.stderr.starts_with("mode: producing"), "{}", finished.stderr);
    assert_eq!((finished.code, consume(&cluster, "-e").text()), (Some(0), "a\nb\n".into()));
}

#[test]
fn a_refused_record_does_not_end_the_input() {
    let cluster = cluster_with(["a"]);
    let input = format!("b\n{}\nc\n", "x".repeat(2000));
    let finished = kcat(&cluster, "-P -t t -X message.max.bytes=1000").input(input).run();
    finished.fails(1, &["line 2", "2 records were delivered, and 1 failed"]);
    assert_eq!(consume(&cluster, "-e").text(), "a\nb\nc\n");
}

#[test]
fn aborted_records_are_hidden_by_default_only_in_kcats_forms() {
    let cluster = cluster_with(["a"]);
    cluster.append_transactional("t", 0, 7, ["aborted"]);
    cluster.abort_transaction("t", 0, 7);
    assert_eq!(kcat(&cluster, "-Ce -t t").text(), "a\n");
    assert_eq!(kcat(&cluster, "-qe -G g t -o beginning").text(), "a\n");
    assert_eq!(
        kcat(&cluster, "-Ce -t t -X isolation.level=read_uncommitted").text(),
        "a\naborted\n"
    );
    assert_eq!(consume(&cluster, "-e").text(), "a\naborted\n");
}

#[test]
fn what_is_wrong_or_not_supported_is_named() {
    let cluster = cluster_with(["a"]);
    for (flags, words) in [
        ("-C -t t -s avro", "-s is not supported"),
        ("-C -t t -r http://127.0.0.1:1", "-r is not supported"),
        ("-M 3", "`klamm mock`"),
        ("-C -t t -X security.protocol=sasl_ssl -X sasl.mechanisms=GSSAPI", "Kerberos"),
        ("-C -t t -X security.protocol=sasl_ssl -X sasl.kerberos.keytab=k", "Kerberos"),
        ("-P -t t -X transactional.id=x", "transactional.id"),
        ("-Cy", "-y is not a flag"),
        ("-C -t", "-t needs a value"),
        ("-C", "-t TOPIC"),
        ("-C -t t -m soon", "-m takes a number"),
        ("-C -t t -m -1", "-m takes a number"),
        ("-C -t t -o first", "expected beginning"),
        ("-C -t t -X sasl.password= hunter2", "has no flag"),
        ("-C -t t -X sasl.password:hunter2", "has no `=`"),
        ("-Q", "TOPIC:PARTITION:MILLISECONDS"),
        ("-Q -t t:0", "TOPIC:PARTITION:MILLISECONDS"),
        ("consume -t t", "flags go after the command"),
    ] {
        let finished = kcat(&cluster, flags).run();
        assert_eq!(finished.fails(2, &[words]), "", "{flags}");
        assert!(!finished.stderr.contains("hunter2"), "{flags}");
    }
    for typo in ["consme -G g t", "lga -G g", "unheard-of -t t"] {
        let finished = klamm(&format!("{typo} -b {}", cluster.bootstrap())).run();
        finished.fails(2, &["unrecognized subcommand"]);
    }
    assert_eq!(cluster.accepted_connections(), 0);
}

#[test]
fn help_version_and_list_need_no_broker() {
    for flags in ["-Ch", "-P --help"] {
        assert!(klamm(flags).text().starts_with("kcat's forms"), "{flags}");
    }
    assert_eq!(klamm("-CV").text(), klamm("-V").text());
    assert_eq!(klamm("-X list").text(), klamm("consume -X list").text());
    assert!(klamm("").run().stderr.contains("Usage: klamm"));
    let tests = klamm("-U").run();
    assert!(tests.code == Some(0) && tests.stderr.contains("none built in"), "{tests:?}");
}

#[test]
fn m_bounds_the_first_contact_and_e_outlasts_it() {
    let cluster: Cluster = cluster_with(["a"]);
    cluster.on_next(ApiKey::API_VERSIONS).always().never_answer();
    kcat(&cluster, "-Ce -t t -m 0.05").run().fails(1, &["50ms"]);

    let running = kcat(&cluster, "-CeE -t t -m 0.2").spawn();
    while !running.message().ends_with("; retrying\n") {}
    cluster.clear_faults();
    let finished = running.finish();
    assert_eq!((finished.code, &*finished.stdout), (Some(0), &b"a\n"[..]));
}
