//! Which brokers, topics and partitions there are.

use std::collections::{BTreeMap, BTreeSet};

use klamm_cluster::{Connection, Metadata, TopicMetadata};
use klamm_protocol::api_versions::ApiVersionsRequest;
use klamm_protocol::{ApiKey, VersionRange};

use super::{Admin, refused};
use crate::{BrokerId, Error, ErrorCode, ErrorKind, TopicPartition};

impl Admin {
    /// The brokers and these topics. A topic that does not exist is there with its error code.
    pub async fn metadata(
        &self,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Metadata, Error> {
        let names: Vec<String> = topics.into_iter().map(Into::into).collect();
        self.patience().retry(|| async { Ok(self.cluster().metadata(&names).await?) }).await
    }

    /// The brokers, and every topic that the client may see.
    pub async fn all_metadata(&self) -> Result<Metadata, Error> {
        self.patience().retry(|| async { Ok(self.cluster().all_metadata().await?) }).await
    }

    /// The partitions of these topics, sorted. It fails at once if a topic does not exist.
    pub async fn partitions(
        &self,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Vec<TopicPartition>, Error> {
        let names: BTreeSet<String> = topics.into_iter().map(Into::into).collect();
        let attempt = || async {
            let (metadata, mut all) = (self.cluster().metadata(&names).await?, Vec::new());
            for name in &names {
                let partitions = topic(&metadata, name)?.partitions.iter();
                all.extend(partitions.map(|it| TopicPartition::new(&**name, it.id)));
            }
            Ok(all)
        };
        self.patience().retry(attempt).await
    }

    /// The versions that one broker speaks of each API.
    pub async fn api_versions(
        &self,
        broker: BrokerId,
    ) -> Result<BTreeMap<ApiKey, VersionRange>, Error> {
        let attempt = || async {
            let mut connection = self.connect_to(broker).await?;
            // Every broker answers v0, and later versions list no more.
            let response = connection.call(0, &ApiVersionsRequest::default()).await?;
            self.pool.put(connection);
            if !response.error_code.is_ok() {
                let what = format!("broker {broker} does not give its versions");
                return Err(refused(&what, response.error_code));
            }
            let apis = response.api_keys.iter();
            Ok(apis
                .map(|it| (it.api_key, VersionRange::new(it.min_version, it.max_version)))
                .collect())
        };
        self.patience().retry(attempt).await
    }

    pub(super) async fn connect_to(&self, id: BrokerId) -> Result<Connection, Error> {
        let metadata = self.cluster().metadata([""; 0]).await?;
        let absent =
            || Error::new(ErrorKind::Unreachable, format_args!("no live broker has the id {id}"));
        Ok(self.pool.take(&metadata.broker(id).ok_or_else(absent)?.address).await?)
    }
}

/// A topic that has partitions.
pub(super) fn topic<'a>(metadata: &'a Metadata, name: &str) -> Result<&'a TopicMetadata, Error> {
    let topic = metadata.topic(name);
    let (why, code) = match (topic, topic.and_then(|topic| topic.error)) {
        (Some(topic), None) if !topic.partitions.is_empty() => return Ok(topic),
        (_, None | Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)) => {
            let message = format_args!("topic {name} does not exist");
            return Err(Error::new(ErrorKind::UnknownTopic, message));
        }
        (_, Some(code @ ErrorCode::INVALID_TOPIC_EXCEPTION)) => ("is not a valid name", code),
        (_, Some(code @ ErrorCode::TOPIC_AUTHORIZATION_FAILED)) => {
            ("may not be read by this client", code)
        }
        (_, Some(code)) => ("is not available", code),
    };
    Err(refused(&format!("topic {name} {why}"), code))
}
