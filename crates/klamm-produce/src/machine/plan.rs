//! The settings, checked and fitted to what the brokers offer.

use std::time::Duration;

use klamm_cluster::Backoff;
use klamm_cluster::shared::LONGEST_DELAY;
use klamm_protocol::{ApiVersion, VersionRange};
use klamm_records::{BatchBuilder, BatchOptions, Codec, Compressor, Magic, NewRecord};

use crate::{Acks, Error, ErrorKind, Settings};

/// A broker remembers this many of a producer's batches for each partition.
const REMEMBERED_BATCHES: usize = 5;
const MIN_MEMORY_BYTES: usize = 16 << 10;
const MAX_REQUEST_BYTES: usize = 1 << 30;

/// The first Produce with timestamps, and the only one for magic 1.
const MAGIC_1: ApiVersion = 2;
const MAGIC_2_FROM: ApiVersion = 3;
const ZSTD_FROM: ApiVersion = 7;
/// The next one names topics by id, so it would not follow a topic that is created again.
const NEWEST: ApiVersion = 12;

/// What the machine runs by.
#[derive(Debug)]
pub struct Plan {
    pub(super) settings: Settings,
    pub(super) options: BatchOptions,
    pub(super) versions: VersionRange,
    pub(super) is_idempotent: bool,
    /// Whether a partition may have several batches in flight without idempotence to order them.
    pub(super) may_overtake: bool,
    pub(super) max_in_flight: usize,
    pub(super) request_timeout: Duration,
    pub(super) retry_backoff: Backoff,
    pub(super) reconnect_backoff: Backoff,
    pub(super) metadata_max_age: Duration,
}

impl Plan {
    /// `newest` is the newest Produce that a broker of the cluster offers.
    pub fn new(
        mut settings: Settings,
        cluster: &klamm_cluster::Settings,
        newest: Option<ApiVersion>,
    ) -> Result<Self, Error> {
        Self::check(&settings)?;
        let too_old = |why| Err(Error::new(ErrorKind::UnsupportedVersion, why));
        let (magic, versions) = match newest.unwrap_or(-1) {
            ..MAGIC_1 => {
                return too_old("the brokers offer no Produce request that klamm can send");
            }
            ..ZSTD_FROM if settings.compression == Codec::Zstd => {
                return too_old("compression.type=zstd needs Kafka 2.1 or later");
            }
            MAGIC_1 if settings.idempotence == Some(true) => {
                return too_old("enable.idempotence=true needs Kafka 0.11 or later");
            }
            MAGIC_1 => (Magic::V1, VersionRange::new(MAGIC_1, MAGIC_1)),
            _ => (Magic::V2, VersionRange::new(MAGIC_2_FROM, NEWEST)),
        };
        settings.batch_bytes =
            settings.batch_bytes.min(settings.max_request_bytes).min(settings.memory / 2);
        settings.linger = settings.linger.min(LONGEST_DELAY);
        settings.delivery_timeout = settings.delivery_timeout.min(LONGEST_DELAY);
        let is_idempotent = magic == Magic::V2 && Self::is_idempotent(&settings);
        // Even without retries, the halves of a refused batch are sent again.
        let needs_no_order = settings.acks == Acks::None;
        Ok(Self {
            options: BatchOptions::default().magic(magic).codec(settings.compression),
            versions,
            is_idempotent,
            may_overtake: !is_idempotent && (settings.max_in_flight.is_some() || needs_no_order),
            max_in_flight: settings.max_in_flight.unwrap_or(REMEMBERED_BATCHES),
            request_timeout: cluster.request_timeout,
            retry_backoff: cluster.retry_backoff,
            reconnect_backoff: cluster.reconnect_backoff,
            metadata_max_age: cluster.metadata_max_age.min(LONGEST_DELAY),
            settings,
        })
    }

    pub(crate) fn is_idempotent(settings: &Settings) -> bool {
        settings.idempotence != Some(false) && bar_to_idempotence(settings).is_none()
    }

    pub(crate) fn check(settings: &Settings) -> Result<(), Error> {
        let bar = bar_to_idempotence(settings).filter(|_| settings.idempotence == Some(true));
        let mistake = if let Some(need) = bar {
            format!("enable.idempotence=true needs {need}")
        } else if settings.memory < MIN_MEMORY_BYTES {
            format!("buffer.memory must be at least {MIN_MEMORY_BYTES} bytes")
        } else if !(1..=MAX_REQUEST_BYTES).contains(&settings.max_request_bytes) {
            format!("max.request.size must be from 1 to {MAX_REQUEST_BYTES} bytes")
        } else if settings.max_in_flight == Some(0) {
            "max.in.flight.requests.per.connection must be at least 1".to_owned()
        } else if settings.delivery_timeout <= settings.linger {
            "delivery.timeout.ms must be longer than linger.ms".to_owned()
        } else if let Err(error) = try_codec(settings.compression) {
            format!("compression.type={}: {error}", settings.compression)
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Settings, mistake))
    }
}

fn bar_to_idempotence(settings: &Settings) -> Option<&'static str> {
    if settings.acks != Acks::All {
        Some("acks=all")
    } else if settings.retries == 0 {
        Some("retries above 0")
    } else if settings.max_in_flight.is_some_and(|most| most > REMEMBERED_BATCHES) {
        Some("max.in.flight.requests.per.connection of at most 5")
    } else {
        None
    }
}

/// Only the codec crate knows which features are on.
fn try_codec(codec: Codec) -> Result<(), klamm_records::EncodeError> {
    let mut batch = BatchBuilder::new(BatchOptions::default().codec(codec));
    batch.push(NewRecord::new())?;
    batch.finish(&mut Compressor::new(), &mut Vec::new())
}
