//! DescribeConfigs. v1 says where each value comes from.

use klamm_protocol::describe_configs::{
    ConfigSource, DescribeConfigsRequest, DescribeConfigsResource, DescribeConfigsResourceResult,
    DescribeConfigsResponse, DescribeConfigsResult, ResourceType,
};
use klamm_protocol::{ErrorCode, PartitionId};

use super::{Api, Call};
use crate::broker::State;
use crate::broker::configs::InForce;
use crate::broker::topics::Topics;

impl Api for DescribeConfigsRequest {
    fn concerns(&self, _: &Topics, topic: &str, _: PartitionId) -> bool {
        let mut resources = self.resources.iter();
        resources.any(|r| r.resource_type == ResourceType::TOPIC && r.resource_name == topic)
    }

    fn answer(&self, state: &mut State, call: &Call) -> DescribeConfigsResponse {
        let results = self.resources.iter().map(|resource| {
            let result = DescribeConfigsResult::default()
                .error_message(None)
                .resource_type(resource.resource_type)
                .resource_name(resource.resource_name.clone());
            match look_up(state, call, resource) {
                Ok(configs) => result.configs(list(configs, resource)),
                Err(code) => result.error_code(code),
            }
        });
        DescribeConfigsResponse::default()
            .throttle_time_ms(call.effect.throttle_time_ms())
            .results(results.collect())
    }
}

fn look_up<'a>(
    state: &'a State,
    call: &Call,
    resource: &DescribeConfigsResource,
) -> Result<InForce<'a>, ErrorCode> {
    let name = resource.resource_name.as_str();
    call.effect.check(name, PartitionId(0))?;
    match resource.resource_type {
        ResourceType::TOPIC => {
            let topic = state.topics.get(name).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)?;
            Ok(state.topic_configs(topic, call.broker))
        }
        // The settings made for all brokers at run time, of which there are none.
        ResourceType::BROKER if name.is_empty() => Ok(InForce::new()),
        ResourceType::BROKER if name.parse() == Ok(call.broker.0) => {
            Ok(state.broker_configs(call.broker))
        }
        _ => Err(ErrorCode::INVALID_REQUEST),
    }
}

fn list(
    configs: InForce<'_>,
    resource: &DescribeConfigsResource,
) -> Vec<DescribeConfigsResourceResult> {
    let keys = resource.configuration_keys.as_deref().unwrap_or_default();
    let is_wanted = |name: &str| keys.is_empty() || keys.iter().any(|key| key == name);
    let wanted = configs.into_iter().filter(|(name, _)| is_wanted(name));
    let described = wanted.map(|(name, (value, source))| {
        let is_sensitive = name.ends_with(".password") || name.ends_with("sasl.jaas.config");
        DescribeConfigsResourceResult::default()
            .name(name.to_owned())
            .value((!is_sensitive).then(|| value.to_owned()))
            .is_default(source == ConfigSource::DEFAULT)
            .config_source(source)
            .is_sensitive(is_sensitive)
            .documentation(None)
    });
    described.collect()
}
