//! The judge writes only the struct, so the version is put before it here.

use kafka_protocol::messages as judge;
use kafka_protocol::protocol::Encodable;
use klamm_protocol::consumer_protocol::{ConsumerProtocolAssignment, ConsumerProtocolSubscription};

use crate::harness::Fields;

macro_rules! embedded {
    ($test:ident: $struct:ident, $fields:tt) => {
        #[test]
        fn $test() {
            for version in 0..=3_i16 {
                for which in [Fields::In(version), Fields::Lists(version)] {
                    let (mut ours, mut judged) = ($struct::default(), judge::$struct::default());
                    fill!(ours, which, ours, $fields);
                    fill!(new, which, judged, $fields);
                    let mut expected = version.to_be_bytes().to_vec();
                    judged.encode(&mut expected, version).unwrap();

                    assert_eq!(ours.to_bytes(version).unwrap(), expected, "{which:?}");
                    assert_eq!($struct::from_bytes(&expected), Ok(ours), "{which:?}");
                    for len in 1..expected.len() {
                        let error = $struct::from_bytes(&expected[..len]).unwrap_err();
                        assert!(error.position <= len && !error.field.is_empty(), "{error}");
                    }
                }
            }
        }
    };
}

embedded!(subscription: ConsumerProtocolSubscription, {
    topics = ["orders", "refunds"],
    user_data = "sticky",
    owned_partitions [1..] = [{ topic = "orders", partitions = [1, 2] }],
    generation_id [2..] = 3,
    rack_id [3..] = "east",
});

embedded!(assignment: ConsumerProtocolAssignment, {
    assigned_partitions = [{ topic = "orders", partitions = [1, 2] }],
    user_data = "sticky",
});
