//! The settings of an S3 store, and where each comes from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fmt};

use object_store::RetryConfig;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path;
use url::Url;

use super::S3;
use super::tls::Tls;
use super::transport::Connector;
use crate::{Error, ErrorKind};

/// The variables with which a platform hands a role to a process.
const ROLE_VARIABLES: [(&str, Key); 6] = [
    ("AWS_WEB_IDENTITY_TOKEN_FILE", Key::WebIdentityTokenFile),
    ("AWS_ROLE_ARN", Key::RoleArn),
    ("AWS_ROLE_SESSION_NAME", Key::RoleSessionName),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", Key::ContainerCredentialsRelativeUri),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", Key::ContainerCredentialsFullUri),
    ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", Key::ContainerAuthorizationTokenFile),
];

/// The settings of an [`S3`] store. What is set here beats any variable.
#[derive(Clone, Default)]
#[must_use]
pub struct S3Builder {
    url: String,
    endpoint: Option<String>,
    region: Option<String>,
    keys: Option<(String, String)>,
    session_token: Option<String>,
    is_anonymous: bool,
    ca_file: Option<PathBuf>,
    variables: Option<BTreeMap<String, String>>,
}

struct Keys<'a> {
    key_id: &'a str,
    secret: &'a str,
    token: Option<&'a str>,
}

impl S3Builder {
    pub(super) fn new(url: String) -> Self {
        Self { url, ..Self::default() }
    }

    /// A compatible server, such as `http://127.0.0.1:9000`. The default is Amazon's.
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: Some(url.into()), ..self }
    }

    /// The bucket's region. The default is `us-east-1`.
    pub fn region(self, region: impl Into<String>) -> Self {
        Self { region: Some(region.into()), ..self }
    }

    /// An access key's id and secret.
    pub fn credentials(self, key_id: impl Into<String>, secret: impl Into<String>) -> Self {
        Self { keys: Some((key_id.into(), secret.into())), ..self }
    }

    /// The token that goes with temporary [`credentials`](Self::credentials).
    pub fn session_token(self, token: impl Into<String>) -> Self {
        Self { session_token: Some(token.into()), ..self }
    }

    /// Signs no request, for a public bucket. Any credentials are then ignored.
    pub fn anonymous(self) -> Self {
        Self { is_anonymous: true, ..self }
    }

    /// A PEM file of the certificates to trust, in place of the system's.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { ca_file: Some(path.into()), ..self }
    }

    /// Takes what is not set here from the process's variables. Files in `~/.aws` are not read.
    ///
    /// | Setting | Variables |
    /// |---|---|
    /// | Credentials | `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY`, `AWS_SESSION_TOKEN` |
    /// | Region | `AWS_REGION`, `AWS_DEFAULT_REGION` |
    /// | Endpoint | `AWS_ENDPOINT_URL_S3`, `AWS_ENDPOINT_URL`; `http://` needs `AWS_ALLOW_HTTP=true` |
    /// | Certificates | `AWS_CA_BUNDLE` |
    ///
    /// With neither credentials nor an endpoint, the store uses the role of its pod, container or
    /// EC2 instance. `AWS_EC2_METADATA_DISABLED=true` rules out the last.
    pub fn environment(self) -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        self.variables(env::vars_os().filter_map(text))
    }

    /// As [`environment`](Self::environment), with these variables in place of the process's.
    pub fn variables(
        self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        let is_ours =
            |(name, value): &(String, String)| name.starts_with("AWS_") && !value.is_empty();
        Self { variables: Some(variables.filter(is_ours).collect()), ..self }
    }

    /// Checks the settings and makes the store. It sends nothing.
    pub fn build(self) -> Result<S3, Error> {
        let (bucket, prefix) = self.bucket_and_prefix()?;
        let endpoint = self.checked_endpoint()?;
        let region = self.region.as_deref();
        let region = region.or(self.variable("AWS_REGION")).or(self.variable("AWS_DEFAULT_REGION"));
        let region = region.unwrap_or("us-east-1");
        if !is_name(region) {
            return Err(unusable(format!("{region:?} is not a region")));
        }
        let ca_file = self.ca_file.clone().or(self.variable("AWS_CA_BUNDLE").map(PathBuf::from));
        let is_plain = endpoint.as_ref().is_some_and(|url| url.scheme() == "http");

        let client = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(region)
            // The reader retries, so that a pause holds no turn and a download resumes only once.
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() });
        let (client, has_role) = self.with_identity(client, endpoint.is_some())?;
        let tls = if is_plain { None } else { Some(Tls::new(ca_file.as_deref())?) };
        // Amazon's certificates do not cover a host name with a further dot.
        let is_host = bucket.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let client = match endpoint {
            Some(url) => client.with_endpoint(url),
            None => {
                client.with_virtual_hosted_style_request(is_host && !bucket.starts_with("xn--"))
            }
        };
        let client = client.with_http_connector(Connector(tls)).build().map_err(unusable)?;
        Ok(S3 { client, root: format!("s3://{bucket}/"), prefix: prefix.to_owned(), has_role })
    }

    fn bucket_and_prefix(&self) -> Result<(&str, &str), Error> {
        // A wrong address is not repeated, since it may hold a password.
        let rest = self.url.strip_prefix("s3://").unwrap_or("");
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        if !is_name(bucket) {
            return Err(unusable("a bucket's address must have the form s3://bucket/prefix"));
        }
        if prefix.starts_with('/') || Path::parse(prefix).is_err() {
            return Err(unusable(format!(
                "the prefix {prefix:?} has an empty or unusable folder name"
            )));
        }
        Ok((bucket, prefix))
    }

    fn checked_endpoint(&self) -> Result<Option<Url>, Error> {
        let inherited = self.variable("AWS_ENDPOINT_URL_S3").or(self.variable("AWS_ENDPOINT_URL"));
        let Some(text) = self.endpoint.as_deref().or(inherited) else { return Ok(None) };
        let is_usable = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && (url.username(), url.password()) == ("", None)
                && url.query().or(url.fragment()).is_none()
                && url.as_str().parse::<http::Uri>().is_ok()
        };
        let url = Url::parse(text).ok().filter(is_usable).ok_or_else(|| {
            unusable("an endpoint must have the form https://host:port or http://host:port")
        })?;
        if url.scheme() == "http" && self.endpoint.is_none() && !self.is_set("AWS_ALLOW_HTTP") {
            return Err(unusable(format!(
                "{url} from AWS_ENDPOINT_URL is not encrypted: \
                 give it as the endpoint, or set AWS_ALLOW_HTTP=true"
            )));
        }
        Ok(Some(url))
    }

    /// Also returns whether the identity is a role. Left without one, `object_store` would ask
    /// the instance metadata service.
    fn with_identity(
        &self,
        mut client: AmazonS3Builder,
        has_endpoint: bool,
    ) -> Result<(AmazonS3Builder, bool), Error> {
        if self.is_anonymous {
            let client = client.with_access_key_id("").with_secret_access_key("");
            return Ok((client.with_skip_signature(true), false));
        }
        if let Some(Keys { key_id, secret, token }) = self.static_keys()? {
            client = client.with_access_key_id(key_id).with_secret_access_key(secret);
            return Ok((token.into_iter().fold(client, AmazonS3Builder::with_token), false));
        }
        for (name, key) in ROLE_VARIABLES {
            if let Some(value) = self.variable(name) {
                client = client.with_config(key, value);
            }
        }
        let has = |key| client.get_config_value(&key).is_some();
        let is_named = (has(Key::WebIdentityTokenFile) && has(Key::RoleArn))
            || (has(Key::ContainerCredentialsFullUri) && has(Key::ContainerAuthorizationTokenFile))
            || has(Key::ContainerCredentialsRelativeUri);
        let may_ask = is_named || !self.is_set("AWS_EC2_METADATA_DISABLED");
        if has_endpoint || self.variables.is_none() || !may_ask {
            let advice = match self.variables {
                Some(_) => "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                None => "give an access key",
            };
            let url = &self.url;
            return Err(unusable(format!(
                "there are no credentials for {url}: {advice}, or ask for anonymous access"
            )));
        }
        // `object_store` would pass over this one, and sign as the host.
        if !is_named && has(Key::ContainerCredentialsFullUri) {
            return Err(unusable(
                "AWS_CONTAINER_CREDENTIALS_FULL_URI works only with \
                 AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: set that, or give an access key",
            ));
        }
        Ok((client, true))
    }

    fn static_keys(&self) -> Result<Option<Keys<'_>>, Error> {
        let inherited =
            (self.variable("AWS_ACCESS_KEY_ID"), self.variable("AWS_SECRET_ACCESS_KEY"));
        let (key_id, secret, token) = match (&self.keys, inherited) {
            (Some((key_id, secret)), _) => (&**key_id, &**secret, self.session_token.as_deref()),
            (None, (Some(key_id), Some(secret))) => {
                (key_id, secret, self.variable("AWS_SESSION_TOKEN"))
            }
            (None, (None, None)) => return Ok(None),
            _ => return Err(unusable("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")),
        };
        let is_text = |it: &str| !it.is_empty() && it.bytes().all(|it| matches!(it, b' '..=b'~'));
        if !is_text(key_id) || secret.is_empty() || !token.is_none_or(is_text) {
            return Err(unusable("a credential is empty, or holds a line break or the like"));
        }
        Ok(Some(Keys { key_id, secret, token }))
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variables.as_ref()?.get(name).map(String::as_str)
    }

    fn is_set(&self, name: &str) -> bool {
        self.variable(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

impl fmt::Debug for S3Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("S3Builder")
            .field("bucket_and_prefix", &self.bucket_and_prefix().ok())
            .field("endpoint", &self.checked_endpoint().ok().flatten().map(String::from))
            .field("region", &self.region)
            .finish_non_exhaustive()
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.len() <= 255
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

fn unusable(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Settings, message)
}
