//! DescribeConfigs: reads the settings of topics and brokers. Only a broker itself knows its own.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for DescribeConfigsRequest {
    const KEY: ApiKey = ApiKey::DESCRIBE_CONFIGS;
    const VERSIONS: VersionRange = VersionRange::new(0, 4);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(4);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = DescribeConfigsResponse;
}

impl_message!(DescribeConfigsRequest, DescribeConfigsResponse);

/// What has settings. A type that is not known here keeps its value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ResourceType(pub i8);

impl ResourceType {
    /// A topic, which goes by its name.
    pub const TOPIC: Self = Self(2);
    /// A broker, which goes by its id in decimal.
    pub const BROKER: Self = Self(4);
}

/// Where a value comes from. A source that is not known here keeps its value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ConfigSource(pub i8);

impl ConfigSource {
    /// The version does not say.
    pub const NONE: Self = Self(-1);
    /// It was set on the topic.
    pub const TOPIC: Self = Self(1);
    /// It was set on this broker while it ran.
    pub const DYNAMIC_BROKER: Self = Self(2);
    /// It was set on all brokers while they ran.
    pub const DYNAMIC_DEFAULT_BROKER: Self = Self(3);
    /// It is in the broker's properties file.
    pub const STATIC_BROKER: Self = Self(4);
    /// It is Kafka's default.
    pub const DEFAULT: Self = Self(5);
}

schema! {
    /// Asks for settings.
    pub struct DescribeConfigsRequest {
        /// Whose.
        resources: Vec<DescribeConfigsResource> [0..],
        /// Whether to list the settings that each one overrides.
        include_synonyms: bool [1..],
        /// Whether to explain each setting.
        include_documentation: bool [3..],
    }

    /// A topic or broker to describe.
    pub struct DescribeConfigsResource {
        /// Which of them it is.
        resource_type: ResourceType [0..],
        /// Its name.
        resource_name: String [0..],
        /// The settings to give. Null and empty both mean all.
        configuration_keys: Option<Vec<String>> [0..] = Some(Vec::new()),
    }

    /// The settings.
    pub struct DescribeConfigsResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [0..],
        /// One result for each resource.
        results: Vec<DescribeConfigsResult> [0..],
    }

    /// The settings of one topic or broker.
    pub struct DescribeConfigsResult {
        /// Why it cannot be described.
        error_code: ErrorCode [0..],
        /// The error in words.
        error_message: Option<String> [0..] = Some(String::new()),
        /// Which of them it is.
        resource_type: ResourceType [0..],
        /// Its name.
        resource_name: String [0..],
        /// Its settings.
        configs: Vec<DescribeConfigsResourceResult> [0..],
    }

    /// One setting.
    pub struct DescribeConfigsResourceResult {
        /// Its name.
        name: String [0..],
        /// Its value, which is null if it is unset or sensitive.
        value: Option<String> [0..] = Some(String::new()),
        /// Whether changing it takes a restart.
        read_only: bool [0..],
        /// Whether nobody has set it.
        is_default: bool [0..=0],
        /// Where the value comes from.
        config_source: ConfigSource [1..] = ConfigSource::NONE,
        /// Whether the broker withholds the value.
        is_sensitive: bool [0..],
        /// Every place that gives it a value, with the one in force first.
        synonyms: Vec<DescribeConfigsSynonym> [1..],
        /// Kafka's number for the value's type.
        config_type: i8 [3..],
        /// What it does.
        documentation: Option<String> [3..] = Some(String::new()),
    }

    /// One place that gives a setting a value.
    pub struct DescribeConfigsSynonym {
        /// The setting's name there.
        name: String [1..],
        /// The value there.
        value: Option<String> [1..] = Some(String::new()),
        /// The place.
        source: ConfigSource [1..],
    }
}
