//! Profiles. No test here knows their values.

use klamm::{Acks, Profile, Properties};

use crate::support::{assert_refused, assert_same, build, build_producer, typed, typed_producer};

const PROFILES: [(&str, Profile); 2] =
    [("throughput", Profile::Throughput), ("latency", Profile::Latency)];

#[test]
fn each_value_of_a_profile_comes_into_force() {
    for (name, profile) in PROFILES {
        let (consumer, producer) = (typed().profile(profile), typed_producer().profile(profile));
        let mut both = consumer.effective();
        both.extend(producer.effective().iter());
        for (name, value) in profile.properties() {
            assert_eq!(both.get(name), Some(value), "{name}");
        }
        assert_same(build(&format!("profile={name}")), consumer);
        assert_same(build_producer(&format!("profile={name}")), producer);
    }
    assert_refused(build("profile=fast"), "expected one of throughput, latency");
    assert_same(build("profile=latency\nprofile="), typed());
}

#[test]
fn it_lies_under_all_other_properties() {
    for (name, profile) in PROFILES {
        let text =
            format!("fetch.min.bytes=77\nbatch.size=78\nmemory.max.bytes=79M\nprofile={name}");
        assert_same(build(&text), typed().profile(profile).fetch_min_bytes(77).memory(79 << 20));
        let producer = typed_producer().profile(profile).batch_bytes(78).memory(79 << 20);
        assert_same(build_producer(&text), producer);
    }
}

#[test]
fn no_profile_touches_a_guarantee() {
    let guarantees = |settings: Properties| {
        let names = "acks retries enable.idempotence delivery.timeout.ms \
                     max.in.flight.requests.per.connection";
        names.split(' ').map(|name| settings.get(name).unwrap().to_owned()).collect::<Vec<_>>()
    };
    let weak = typed_producer().acks(Acks::Leader).retries(3).idempotence(false).max_in_flight(2);
    for (_, profile) in PROFILES {
        for builder in [typed_producer(), weak.clone()] {
            let before = guarantees(builder.effective());
            assert_eq!(guarantees(builder.profile(profile).effective()), before);
        }
    }
}
