//! A real broker judges what `klamm-records` writes.

use std::fmt::Write;

use klamm_records::{BatchOptions, Codec, Header, Magic, NewRecord};
use xtask::lab::Version;

use crate::topic::{Topic, encode};
use crate::{consume, kafka};

const TIME: i64 = 1_700_000_000_000;

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn every_format_and_codec_is_accepted_and_read_back() {
    let magics = match kafka() {
        Version::V0_10_2 => &[Magic::V0, Magic::V1][..],
        Version::V3_9 => &[Magic::V0, Magic::V1, Magic::V2],
        Version::V4_3 => &[Magic::V2],
    };
    for &magic in magics {
        for codec in [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd] {
            if codec != Codec::Zstd || magic == Magic::V2 {
                round_trip(magic, codec);
            }
        }
    }
}

fn round_trip(magic: Magic, codec: Codec) {
    // It spans several of snappy's chunks and lz4's blocks.
    let long: String = (0..40_000).map(|number| format!("{number} ")).collect();
    let fields =
        [(Some("key"), Some("value")), (None, None), (Some(""), Some("")), (None, Some(&*long))];
    let headers = [Header::new("a", Some(b"1")), Header::new("a", None)];
    let (headers, shown_headers) =
        if magic == Magic::V2 { (&headers[..], "a=1,a=NULL") } else { (&[][..], "") };
    // Time runs backwards, so that the deltas are negative.
    let records = (0..).zip(fields).map(|(index, (key, value))| {
        let record = NewRecord::new().timestamp(TIME - index).headers(headers);
        record.nullable_key(key.map(str::as_bytes)).nullable_value(value.map(str::as_bytes))
    });
    let entries = encode(BatchOptions::default().magic(magic).codec(codec), records);

    // The second copy has to be given other offsets than it came with.
    let mut topic = Topic::create(&format!("{magic:?}-{codec:?}"));
    (0..2).for_each(|_| topic.produce(0, magic, &entries));

    let mut expected = String::new();
    for (offset, (key, value)) in (0..).zip(fields.repeat(2)) {
        // The broker converts magic 0 to its own format, with the timestamp unset.
        let time = if magic == Magic::V0 { -1 } else { TIME - offset % fields.len() as i64 };
        let [key, value] =
            [key, value].map(|it| it.map_or("-1:".into(), |it| format!("{}:{it}", it.len())));
        writeln!(expected, "{offset},{time},{key},{value},{shown_headers}").unwrap();
    }
    let printed = consume(&topic.name, r"-p 0 -e -f %o,%T,%K:%k,%S:%s,%h\n").text();
    assert!(printed == expected, "{}: {printed:.200}", topic.name);
}
