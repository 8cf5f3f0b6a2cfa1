//! Finding a broker that answers, and asking it about the others.

use std::sync::Arc;
use std::time::Duration;

use klamm_protocol::metadata::{MetadataRequest, MetadataRequestTopic};
use klamm_protocol::sasl_handshake::SaslHandshakeRequest;
use klamm_protocol::{ApiVersion, ErrorCode, Message, Request, VersionRange};
use tokio::sync::{Mutex, MutexGuard};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::connector::Connector;
use crate::mismatch::Step;
use crate::{Address, Connection, Error, ErrorKind, Metadata, Sasl, Settings};

/// How long one broker has before a second is asked too. It doubles for each further one.
const FIRST_HEDGE: Duration = Duration::from_millis(500);
/// From here on a request can forbid the broker to create the topics that it names.
const NO_AUTO_CREATE_FROM: i16 = 4;
/// An error message names this many brokers at most.
const MAX_CAUSES: usize = 3;
const ADVERTISED: &str = "the cluster advertises this address, so if the broker is up, \
    set its advertised.listeners to one that this host can reach";

/// A cluster that has answered once. Clones share one connection for metadata.
#[derive(Debug, Clone)]
pub struct Cluster {
    connector: Arc<Connector>,
    contacts: Arc<Mutex<Contacts>>,
}

#[derive(Debug, Default)]
struct Contacts {
    /// The connection that answered last.
    connection: Option<Connection>,
    /// The brokers in that answer.
    known: Vec<Address>,
}

#[derive(Clone)]
enum Topics {
    All,
    Named(Arc<[String]>),
    /// The broker may create these.
    Wanted(Arc<[String]>),
}

enum Candidate {
    Open(Box<Connection>),
    Closed(Address),
}

impl Cluster {
    /// Makes first contact. It fails as soon as every bootstrap broker has, or when
    /// [`Settings::first_contact_timeout`] is up. The files that [`Settings::tls`] names are read here.
    ///
    /// Cancel safe. It must run on a tokio runtime with I/O and time enabled.
    pub async fn connect(settings: Settings) -> Result<Self, Error> {
        if settings.bootstrap.is_empty() {
            return Err(Error::new(ErrorKind::Settings, "no bootstrap broker is given"));
        }
        let patience = settings.first_contact_timeout;
        let connector = Arc::new(Connector::new(settings).await?);
        let cluster = Self { connector, contacts: Arc::default() };
        let answer = timeout(patience, cluster.metadata([""; 0])).await;
        let answer = answer.map_err(|_| nobody_answered(cluster.settings()))?;
        answer.map(|_| cluster)
    }

    /// The settings that it was made with.
    pub fn settings(&self) -> &Settings {
        &self.connector.settings
    }

    /// Opens a new connection to one broker. Cancel safe.
    pub async fn open(&self, address: &Address) -> Result<Connection, Error> {
        let opened = Connection::open(address.clone(), &self.connector).await;
        opened.map_err(|error| match error.kind() {
            // The user never typed this address, and may not know where it comes from.
            kind if error.is_retriable() && !self.settings().bootstrap.contains(address) => {
                error.blame(kind, ADVERTISED)
            }
            _ => error,
        })
    }

    /// Describes the brokers and these topics, and never creates a topic. Cancel safe.
    ///
    /// It asks the broker that answered last, then the other known brokers, then the bootstrap
    /// addresses, and fails when each has failed once. A slow one does not hold up the rest.
    pub async fn metadata(
        &self,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Metadata, Error> {
        Ok(self.describe(Topics::Named(sorted(topics))).await?.0)
    }

    /// As [`metadata`](Self::metadata), but a broker that creates topics on first use may create
    /// these. Its first answer about a new one is an error that passes.
    pub async fn metadata_or_create(
        &self,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Metadata, Error> {
        Ok(self.describe(Topics::Wanted(sorted(topics))).await?.0)
    }

    /// As [`metadata`](Self::metadata), for every topic that the client may see.
    pub async fn all_metadata(&self) -> Result<Metadata, Error> {
        Ok(self.describe(Topics::All).await?.0)
    }

    /// Sends a request that any broker can answer, in the newest common version within `versions`,
    /// to one that is up. Returns that version too. Cancel safe.
    pub async fn call<'a, R, T>(
        &self,
        versions: VersionRange,
        request: &R,
    ) -> Result<(T, ApiVersion), Error>
    where
        R: for<'r> Request<Response<'r> = T> + Message<'a>,
    {
        // Taken out, so that a slow answer does not hold up requests for metadata.
        let connection = self.describe(Topics::Named(Arc::default())).await?.1.connection.take();
        let mut connection = connection.expect("the broker that answered is kept");
        let version = connection.outbox().version::<R>(versions);
        let version = version.map_err(|error| error.at(connection.address()))?;
        let response = connection.call(version, request).await?;
        self.contacts.lock().await.connection.get_or_insert(connection);
        Ok((response, version))
    }

    /// The newest version of `R` within `usable` that some broker speaks, if it speaks any. Cancel
    /// safe.
    pub async fn version<R: Request>(
        &self,
        usable: VersionRange,
    ) -> Result<Option<ApiVersion>, Error> {
        let (_, mut contacts) = self.describe(Topics::Named(Arc::default())).await?;
        Ok(contacts.connection.as_mut().and_then(|it| it.outbox().version::<R>(usable).ok()))
    }

    /// Closes the metadata connection, so that the next request goes to a broker picked at random.
    /// That helps when one broker's view stays out of date. Cancel safe.
    pub async fn disconnect(&self) {
        self.contacts.lock().await.connection = None;
    }

    async fn describe(
        &self,
        topics: Topics,
    ) -> Result<(Metadata, MutexGuard<'_, Contacts>), Error> {
        let mut contacts = self.contacts.lock().await;
        let candidates = contacts.candidates(&self.settings().bootstrap);
        let (connection, metadata) = self.race(candidates, topics).await?;
        self.connector.mark_reached();
        contacts.connection = Some(connection);
        contacts.known = metadata.brokers.iter().map(|broker| broker.address.clone()).collect();
        Ok((metadata, contacts))
    }

    async fn race(
        &self,
        mut candidates: impl Iterator<Item = Candidate>,
        topics: Topics,
    ) -> Result<(Connection, Metadata), Error> {
        let (mut attempts, mut failures, mut hedge) = (JoinSet::new(), Vec::new(), FIRST_HEDGE);
        loop {
            let candidate = candidates.next();
            let all_asked = candidate.is_none();
            if let Some(candidate) = candidate {
                attempts.spawn(attempt(candidate, self.connector.clone(), topics.clone()));
            }
            // At first contact, a silent broker must not hide that another refused the password.
            let refused = !self.connector.is_reached() && failures.iter().any(Error::is_refusal);
            match timeout(hedge, attempts.join_next()).await {
                Err(_) if all_asked && refused => return Err(summarise(&failures)),
                Err(_) => hedge = hedge.saturating_mul(2),
                Ok(None) => return Err(summarise(&failures)),
                Ok(Some(Ok(Ok(answer)))) => return Ok(answer),
                Ok(Some(Ok(Err(error)))) => failures.push(error),
                Ok(Some(Err(error))) => failures.push(Error::new(ErrorKind::Unreachable, error)),
            }
        }
    }
}

impl Contacts {
    fn candidates(&mut self, bootstrap: &[Address]) -> impl Iterator<Item = Candidate> + use<> {
        let mut addresses = self.known.clone();
        fastrand::shuffle(&mut addresses);
        let known = addresses.len();
        addresses.extend(bootstrap.iter().filter(|address| !self.known.contains(address)).cloned());
        fastrand::shuffle(&mut addresses[known..]);
        let open = self.connection.take().map(|connection| Candidate::Open(Box::new(connection)));
        open.into_iter().chain(addresses.into_iter().map(Candidate::Closed))
    }
}

fn sorted(topics: impl IntoIterator<Item = impl Into<String>>) -> Arc<[String]> {
    let mut topics: Vec<String> = topics.into_iter().map(Into::into).collect();
    topics.sort();
    topics.dedup();
    topics.into()
}

async fn attempt(
    candidate: Candidate,
    connector: Arc<Connector>,
    topics: Topics,
) -> Result<(Connection, Metadata), Error> {
    let mut connection = match candidate {
        Candidate::Open(connection) => *connection,
        Candidate::Closed(address) => Connection::open(address, &connector).await?,
    };
    let version = connection.outbox().version::<MetadataRequest>(VersionRange::new(1, i16::MAX));
    let version = version.map_err(|error| error.at(connection.address()))?;
    let named = match &topics {
        // An older broker may create any topic that is named, so ask it for all of them.
        Topics::Named(names) if version < NO_AUTO_CREATE_FROM && !names.is_empty() => None,
        Topics::Named(names) | Topics::Wanted(names) => {
            let named = |name: &String| MetadataRequestTopic::default().name(Some(name.clone()));
            Some(names.iter().map(named).collect())
        }
        Topics::All => None,
    };
    let may_create = matches!(topics, Topics::Wanted(_));
    let request = MetadataRequest::default().topics(named).allow_auto_topic_creation(may_create);
    let may_want_sasl = connector.settings.sasl.is_none()
        && connection
            .outbox()
            .version::<SaslHandshakeRequest>(SaslHandshakeRequest::VERSIONS)
            .is_ok();
    let response = match connection.call(version, &request).await {
        Err(error) if may_want_sasl && error.is_hang_up() => {
            Err(connector.diagnose(Step::FirstRequestWithoutSasl, error))
        }
        response => response,
    }?;
    let code = response.error_code;
    let mut metadata = Metadata::from_response(response, version);
    if !code.is_ok() || metadata.brokers.is_empty() {
        let error = match code {
            ErrorCode::NONE => Error::new(ErrorKind::Unreachable, "it knows of no brokers yet"),
            code => Error::new(ErrorKind::Unreachable, format_args!("it refused Metadata: {code}")),
        };
        return Err(error.at(connection.address()));
    }
    metadata.answered_by = Some(connection.address().clone());
    if let Topics::Named(names) | Topics::Wanted(names) = &topics {
        metadata.narrow(names);
    }
    Ok((connection, metadata))
}

fn nobody_answered(settings: &Settings) -> Error {
    let brokers: Vec<_> = settings.bootstrap.iter().map(Address::to_string).collect();
    let (brokers, patience) = (brokers.join(", "), settings.first_contact_timeout);
    let mut message = format!("no Kafka broker answered at {brokers} within {patience:?}");
    if settings.sasl.as_ref().is_some_and(Sasl::has_provider) {
        message += ", or the token provider did not";
    }
    Error::new(ErrorKind::TimedOut, message)
}

/// One error for a round in which every broker failed. A cause that retrying cannot mend wins, and
/// of those one that is not a guess.
fn summarise(failures: &[Error]) -> Error {
    let fatal = failures.iter().filter(|error| !error.is_retriable());
    match (failures, fatal.min_by_key(|error| error.is_hang_up())) {
        ([only], _) | (_, Some(only)) => only.clone(),
        _ => {
            let causes: Vec<_> =
                failures.iter().rev().take(MAX_CAUSES).map(Error::to_string).collect();
            Error::new(
                ErrorKind::Unreachable,
                format_args!("no broker answered: {}", causes.join("; ")),
            )
        }
    }
}
