//! Putting segments into MinIO, and pointing the binary at them.

use std::fs;
use std::path::Path;

use xtask::lab::{Minio, S3_BUCKET, S3_KEY_ID, S3_SECRET};

use crate::support::process::{Klamm, klamm_after};

/// `klamm consume` on the objects below `prefix`.
pub(crate) fn consume(minio: &Minio, prefix: &str, flags: &str) -> Klamm {
    let credentials = format!(
        "unset AWS_SESSION_TOKEN; export AWS_ACCESS_KEY_ID={S3_KEY_ID} \
         AWS_SECRET_ACCESS_KEY={S3_SECRET} AWS_EC2_METADATA_DISABLED=true"
    );
    let source = format!("--from s3://{S3_BUCKET}/{prefix} --endpoint {}", minio.endpoint());
    klamm_after(&credentials, &format!("consume {source} {flags}"))
}

/// The base offsets of the segments in a broker's or a store's partition folder, in order.
pub(crate) fn bases(partition: &Path) -> Vec<i64> {
    let names = fs::read_dir(partition).unwrap().map(|it| it.unwrap().file_name());
    let logs = names.map(|it| it.into_string().unwrap()).filter(|it| it.ends_with(".log"));
    let mut bases: Vec<_> = logs.map(|name| name[..20].parse().unwrap()).collect();
    bases.sort_unstable();
    bases
}

/// Copies what Pinterest's uploader takes of some segments into `cluster`, and marks the last.
pub(crate) fn copy_as_pinterest(partition: &Path, bases: &[i64], cluster: &Path) {
    let folder = cluster.join(partition.file_name().unwrap());
    fs::create_dir_all(&folder).unwrap();
    for base in bases {
        for name in ["log", "index", "timeindex"].map(|it| format!("{base:020}.{it}")) {
            fs::copy(partition.join(&name), folder.join(&name)).unwrap();
        }
    }
    fs::write(folder.join("offset.wm"), format!("{:020}", bases.last().unwrap())).unwrap();
}
