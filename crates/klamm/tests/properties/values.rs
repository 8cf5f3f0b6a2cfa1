//! Each value reaches its setting, or says what it should be.

use std::time::Duration;

use klamm::{Backoff, IsolationLevel, ResetPolicy};

use crate::support::{assert_refused, assert_same, build, typed};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[test]
fn every_setting_of_the_builder_has_a_name() {
    let text = "memory.max.bytes=32MiB\nisolation.level=READ_COMMITTED\ncheck.crcs=False\n\
        auto.offset.reset=none\nfetch.min.bytes=2\nfetch.max.wait.ms=3\nfetch.max.bytes=4\n\
        max.partition.fetch.bytes=5\nmax.inflated.bytes=6\nreceive.message.max.bytes=7000\n\
        client.id=eight\nclient.rack=nine\nbootstrap.timeout.ms=10\n\
        socket.connection.setup.timeout.ms=11\nrequest.timeout.ms=12\nretry.backoff.ms=13\n\
        retry.backoff.max.ms=14\nreconnect.backoff.ms=15\nreconnect.backoff.max.ms=16\n\
        metadata.max.age.ms=17\nreceive.buffer.bytes=18\nsend.buffer.bytes=19";
    let expected = typed()
        .memory(32 << 20)
        .isolation_level(IsolationLevel::ReadCommitted)
        .check_crcs(false)
        .reset_policy(ResetPolicy::Fail)
        .fetch_min_bytes(2)
        .fetch_max_wait(ms(3))
        .fetch_max_bytes(4)
        .partition_max_bytes(5)
        .max_inflated_bytes(6)
        .max_frame_bytes(7000)
        .client_id("eight")
        .rack("nine")
        .first_contact_timeout(ms(10))
        .connect_timeout(ms(11))
        .request_timeout(ms(12))
        .retry_backoff(Backoff::new(ms(13), ms(14)))
        .reconnect_backoff(Backoff::new(ms(15), ms(16)))
        .metadata_max_age(ms(17))
        .receive_buffer_bytes(18)
        .send_buffer_bytes(19);
    assert_same(build(text), expected);
}

#[test]
fn sizes_take_units() {
    for (size, bytes) in
        [("1M", 1 << 20), ("2 gib", 2 << 30), ("1024Ki", 1 << 20), ("2MB", 2_000_000)]
    {
        assert_same(build(&format!("memory.max.bytes={size}")), typed().memory(bytes));
    }
    for size in ["1048575", "32", "1MB", "1.5G", "-1", "", "M", "1x", "17179869185G"] {
        assert_refused(build(&format!("memory.max.bytes={size}")), "1MiB or more");
    }
    assert_refused(build("fetch.max.bytes=2G"), "0 to 2147483647");
}

#[test]
fn minus_one_and_zero_mean_what_they_do_upstream() {
    assert_same(build("receive.buffer.bytes=-1\nsocket.send.buffer.bytes=0"), typed());
    let never = typed().metadata_max_age(Duration::MAX);
    assert_same(build("topic.metadata.refresh.interval.ms=-1"), never);
    assert_same(build("metadata.max.age.ms=0"), typed().metadata_max_age(ms(0)));
    assert_refused(build("request.timeout.ms=0"), "milliseconds, 1 or more, not `0`");
    assert_refused(build("receive.buffer.bytes=-2"), "not `-2`");
}

#[test]
fn reset_policies_have_many_spellings() {
    let cases = [
        ("earliest Smallest BEGINNING", ResetPolicy::Earliest),
        ("latest largest end", ResetPolicy::Latest),
        ("none error", ResetPolicy::Fail),
        ("by_duration:P1D by_duration:pt24h", ResetPolicy::ByDuration(ms(86_400_000))),
        ("by_duration:P1DT2H3M4.5S", ResetPolicy::ByDuration(ms(93_784_500))),
    ];
    for (spellings, policy) in cases {
        for value in spellings.split(' ') {
            assert_same(build(&format!("auto.offset.reset={value}")), typed().reset_policy(policy));
        }
    }
    let huge = "P999999999999999999D";
    for bad in ["", "1h", "P", "PT", "P1DT", "P1M", "P1W", "-PT1H", "PT-1H", "PT1S1M", "PT1", huge]
    {
        assert_refused(build(&format!("auto.offset.reset=by_duration:{bad}")), "ISO 8601");
    }
}

#[test]
fn a_bad_word_is_told_the_good_ones() {
    let expected = "expected one of read_uncommitted, read_committed, not `committed`";
    assert_refused(build("isolation.level=committed"), expected);
}
