//! The names of a broker's files, the addresses of a bucket, and what an S3 server says.

use klamm_segment::internals;
use klamm_segment::store::S3;

use crate::input::{secret, texts};

/// No partition and no base has two names.
pub(super) fn on_disk(data: &[u8]) {
    let [name] = texts(data);
    if let Some(partition) = internals::folder_name(&name) {
        assert_eq!(partition.to_string(), name);
    }
    if let Some((base, rest)) = internals::file_name(&name) {
        assert_eq!(format!("{:020}{rest}", base.0), name);
    }
}

/// A builder's `Debug` parses both addresses, and shows neither if it has a password. No client is built.
pub(super) fn addresses(data: &[u8]) {
    let ([url, user, host], secret) = (texts(data), secret(data));
    let builder = |url: &str| S3::builder(url).credentials("dummy", "dummy").endpoint(url);
    _ = format!("{:?}", builder(&url));
    // These would end the authority, and make the password part of a path.
    let user = user.replace(['/', '\\'], "");
    for scheme in ["s3", "https"] {
        let shown = format!("{:?}", builder(&format!("{scheme}://{user}:{secret}@{host}")));
        assert!(!shown.contains(&secret), "{shown}");
    }
}

/// A server's message may quote a token, so a refusal repeats only short words of its XML.
pub(super) fn refusal(data: &[u8]) {
    let Some((status, data)) = data.split_first() else { return };
    let ([region, before, after], secret) = (texts(data), secret(data));
    let body = format!("{before}<Message>{secret}</Message>{after}");
    if let Some(error) = internals::refusal(300 + u16::from(*status), region.as_bytes(), &body) {
        let message = error.to_string();
        assert!(message.len() < 200 && !message.contains(char::is_control), "{message}");
        assert!(!message.contains(&secret));
    }
}
