//! What stands in for archives without the `archive` feature.

use klamm_cluster::Cluster;
use klamm_fetch::FetchClient;

use crate::{Assignment, Error, ErrorKind};

#[derive(Debug, Clone, Default)]
pub(crate) struct Settings(());

#[derive(Debug)]
pub(crate) enum Feeding {}

impl Settings {
    pub(crate) fn has_archive(&self) -> bool {
        false
    }

    pub(crate) async fn start(
        self,
        cluster: Option<Cluster>,
        fetch: klamm_fetch::Settings,
        _max_batch_bytes: usize,
    ) -> Result<(FetchClient, Option<Feeding>), Error> {
        let cluster =
            cluster.ok_or_else(|| Error::new(ErrorKind::Settings, "there is no broker"))?;
        Ok((FetchClient::new(cluster, fetch), None))
    }
}

impl Feeding {
    pub(crate) fn is_alone(&self) -> bool {
        match *self {}
    }

    pub(crate) async fn assign(&self, _: &FetchClient, _: &[Assignment]) -> Result<(), Error> {
        match *self {}
    }
}
