//! What the coordinators know.

use std::collections::BTreeMap;

use klamm_cluster::Connection;
use klamm_group::describe;

use super::Admin;
use crate::{Committed, Error, ErrorKind, GroupDescription, GroupListing, TopicPartition};

impl Admin {
    /// Every group that the client may see, by name. Each live broker has to answer.
    pub async fn groups(&self) -> Result<Vec<GroupListing>, Error> {
        let attempt = || async {
            let mut groups = Vec::new();
            for broker in self.cluster().metadata([""; 0]).await?.brokers {
                let mut connection = self.pool.take(&broker.address).await?;
                groups.extend(
                    describe::list(&mut connection).await.inspect_err(|_| self.pool.clear())?,
                );
                self.pool.put(connection);
            }
            // A group that moves meanwhile is listed twice.
            groups.sort_by(|a, b| a.id.cmp(&b.id));
            groups.dedup_by(|a, b| a.id == b.id);
            Ok(groups)
        };
        self.patience().retry(attempt).await
    }

    /// A group's state and members, or `None` if no classic or KIP-848 group has that name.
    pub async fn describe_group(&self, group: &str) -> Result<Option<GroupDescription>, Error> {
        let attempt = || async {
            let mut coordinator = self.coordinator(group).await?;
            let description = describe::group(&mut coordinator, group).await?;
            self.pool.put(coordinator);
            Ok(description)
        };
        self.patience().retry(attempt).await
    }

    /// What a group has committed. An unknown group has committed nothing.
    pub async fn committed(
        &self,
        group: &str,
    ) -> Result<BTreeMap<TopicPartition, Committed>, Error> {
        let attempt = || async {
            let mut coordinator = self.coordinator(group).await?;
            let committed = describe::committed(&mut coordinator, group).await?;
            self.pool.put(coordinator);
            Ok(committed)
        };
        self.patience().retry(attempt).await
    }

    async fn coordinator(&self, group: &str) -> Result<Connection, Error> {
        if group.is_empty() {
            return Err(Error::new(ErrorKind::Settings, "the group's name is empty"));
        }
        let address = describe::coordinator(self.cluster(), group).await?;
        Ok(self.pool.take(&address).await?)
    }
}
