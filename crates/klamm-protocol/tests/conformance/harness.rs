//! Builds our message and the judge's from one description, and compares their bytes.

use std::fmt::Debug;

use klamm_protocol::{ApiVersion, Message};

/// Which of a description's fields to set.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fields {
    /// Those that the version has.
    In(ApiVersion),
    /// Those of all versions.
    All,
    /// Only the version's lists of structs, so that the defaults show at every depth.
    Lists(ApiVersion),
}

impl Fields {
    pub(crate) fn include(self, in_version: impl Fn(ApiVersion) -> bool) -> bool {
        match self {
            Self::In(version) | Self::Lists(version) => in_version(version),
            Self::All => true,
        }
    }
}

/// `judged` gives `None` if the judge refuses a value that the version cannot carry.
pub(crate) fn check<M: Message<'static> + PartialEq + Debug>(
    version: ApiVersion,
    ours: impl Fn(Fields) -> M,
    judged: impl Fn(Fields) -> Option<Vec<u8>>,
) {
    let encode = |message: &M| {
        let mut bytes = Vec::new();
        message.encode(version, &mut bytes).unwrap();
        bytes
    };
    for fields in [Fields::In(version), Fields::Lists(version)] {
        let (message, expected) = (ours(fields), judged(fields).unwrap());
        assert_eq!(encode(&message), expected, "encoding {fields:?}");

        let padded: &[u8] = [&expected[..], b"more"].concat().leak();
        let decoded = M::decode(&padded[..expected.len()], version).unwrap();
        assert_eq!(decoded, message, "decoding {fields:?}");
        assert_eq!(encode(&decoded), expected, "encoding what was decoded from {fields:?}");
        assert_eq!(M::decode(padded, version).unwrap(), message, "with bytes after {fields:?}");
        for len in 0..expected.len() {
            let error = M::decode(&padded[..len], version).expect_err("a cut-off message");
            assert!(error.position <= len && !error.field.is_empty(), "{error}");
        }
    }
    // Where the judge takes every field, this also checks the versions in the description itself.
    let expected = judged(Fields::All).or_else(|| judged(Fields::In(version))).unwrap();
    assert_eq!(encode(&ours(Fields::All)), expected, "leaving out what v{version} lacks");
}

/// For a version that the judge lacks.
pub(crate) fn check_bytes<'a, M>(version: ApiVersion, message: &M, expected: &'a [u8])
where
    M: Message<'a> + PartialEq + Debug,
{
    let mut bytes = Vec::new();
    message.encode(version, &mut bytes).unwrap();
    assert_eq!(bytes, expected);
    assert_eq!(M::decode(expected, version).as_ref(), Ok(message));
}

/// A test of one message. `old` and `new` are the versions for each release of the judge.
///
/// A field is `name [VERSIONS] = value`. With `@old` or `@new` before it, only that judge has it.
macro_rules! conformance {
    ($test:ident: $module:ident::$message:ident, $(old $old:expr,)? new $new:expr, $fields:tt) => {
        #[test]
        fn $test() {
            $(conformance!(@judge old kafka_protocol_old, $old, $module::$message, $fields);)?
            conformance!(@judge new kafka_protocol, $new, $module::$message, $fields);
        }
    };
    (@judge $side:ident $judge:ident, $versions:expr, $module:ident::$message:ident, $fields:tt) => {
        for version in $versions {
            let ours = |which: $crate::harness::Fields| {
                let mut message = klamm_protocol::$module::$message::default();
                fill!(ours, which, message, $fields);
                message
            };
            let judged = |which: $crate::harness::Fields| {
                use $judge::protocol::{Encodable, Message};
                let (mut message, mut bytes) = ($judge::messages::$message::default(), Vec::new());
                fill!($side, which, message, $fields);
                let newest = <$judge::messages::$message as Message>::VERSIONS.max;
                message.encode(&mut bytes, newest.min(version)).ok().map(|()| bytes)
            };
            $crate::harness::check(version, ours, judged);
        }
    };
}

macro_rules! fill {
    ($side:ident, $which:ident, $place:expr, {
        $($(@$only:ident)? $field:ident $([$versions:pat])? = $value:tt),* $(,)?
    }) => {{$(
        unless_missing!($side $($only)?, if $which.include(|_v| true $(&& matches!(_v, $versions))?) {
            fill!($side, $which, $place.$field, $value)
        });
    )*}};
    ($side:ident, $which:ident, $place:expr, [{ $($fields:tt)* }]) => {
        $crate::values::List::two_of(&mut $place, |element| {
            fill!($side, $which, element, { $($fields)* })
        })
    };
    ($side:ident, $which:ident, $place:expr, null) => {
        $place = None
    };
    ($side:ident, $which:ident, $place:expr, (some $fields:tt)) => {
        fill!($side, $which, $place.get_or_insert_default(), $fields)
    };
    // For a field whose default is null here, but empty in the judge.
    ($side:ident, $which:ident, $place:expr, (always $value:expr)) => {
        $place = $crate::values::Value::of($value)
    };
    ($side:ident, $which:ident, $place:expr, $value:expr) => {
        if !matches!($which, $crate::harness::Fields::Lists(_)) {
            $place = $crate::values::Value::of($value)
        }
    };
}

macro_rules! unless_missing {
    (old new, $set:expr) => {};
    (new old, $set:expr) => {};
    ($side:ident $($only:ident)?, $set:expr) => {
        $set
    };
}
