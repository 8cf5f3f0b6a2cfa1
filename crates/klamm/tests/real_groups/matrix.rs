//! klamm with each other client, in each role, under each protocol that both speak.

use crate::clients::Client::{Java, Kcat, Klamm};
use crate::kit::protocol::Protocol;
use crate::scenes::mixed::{Subscriptions, share};

macro_rules! pairings {
    ($($name:ident: $first:ident, $second:ident, $protocol:ident;)*) => {$(
        mod $name {
            use super::*;

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs real Kafka: cargo xtask test-groups"]
            async fn with_equal_subscriptions() {
                share($first, $second, Protocol::$protocol, Subscriptions::Equal).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs real Kafka: cargo xtask test-groups"]
            async fn with_unequal_subscriptions() {
                share($first, $second, Protocol::$protocol, Subscriptions::Unequal).await;
            }
        }
    )*};
}

pairings! {
    leads_java_under_range: Klamm, Java, Range;
    leads_java_under_roundrobin: Klamm, Java, RoundRobin;
    leads_java_under_cooperative_sticky: Klamm, Java, CooperativeSticky;
    follows_java_under_range: Java, Klamm, Range;
    follows_java_under_roundrobin: Java, Klamm, RoundRobin;
    follows_java_under_cooperative_sticky: Java, Klamm, CooperativeSticky;
    leads_kcat_under_range: Klamm, Kcat, Range;
    leads_kcat_under_roundrobin: Klamm, Kcat, RoundRobin;
    leads_kcat_under_cooperative_sticky: Klamm, Kcat, CooperativeSticky;
    follows_kcat_under_range: Kcat, Klamm, Range;
    follows_kcat_under_roundrobin: Kcat, Klamm, RoundRobin;
    follows_kcat_under_cooperative_sticky: Kcat, Klamm, CooperativeSticky;
    joins_before_java_under_kip_848: Klamm, Java, Kip848;
    joins_after_java_under_kip_848: Java, Klamm, Kip848;
}
