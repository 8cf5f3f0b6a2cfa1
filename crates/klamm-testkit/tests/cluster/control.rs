use std::net::TcpListener;

use klamm_testkit::*;

use crate::client::*;

#[test]
fn a_stopped_broker_leaves_its_partitions_without_a_leader_until_it_is_back() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    let (mut other, address) = (Client::connect(&cluster, 2), cluster.address(1));
    cluster.append("t", 0, ["kept"]);
    client.call(12, &request(&[at(0, 0)]).session_epoch(0));
    client.send(12, &request(&[at(0, 1)]).max_wait_ms(FOR_EVER_MS));
    cluster.until_waiting_fetches(1).wait();

    cluster.stop_broker(1);
    assert!(client.is_closed());
    let metadata = other.metadata();
    let partition = &metadata.topics[0].partitions[0];
    assert_eq!((metadata.brokers.len(), cluster.fetch_sessions()), (1, 0));
    assert_eq!(
        (partition.error_code, partition.leader_id),
        (ErrorCode::LEADER_NOT_AVAILABLE, BrokerId::NONE)
    );

    cluster.restart_broker(1).unwrap();
    let partition = &other.metadata().topics[0].partitions[0];
    assert_eq!((partition.leader_id, partition.leader_epoch), (BrokerId(1), LeaderEpoch(1)));
    assert_eq!(cluster.address(1), address);
    assert_eq!(last_offsets(Client::connect(&cluster, 1).fetch(12, at(0, 0))), [0]);
}

#[test]
fn a_broker_can_come_back_on_another_port() {
    let (cluster, _client) = start(Cluster::builder(), 1);
    let old = cluster.address(1);
    cluster.restart_broker_on_new_port(1).unwrap();
    assert_ne!(cluster.address(1), old);
    let advertised = Client::connect(&cluster, 1).metadata().brokers[0].port;
    assert_eq!(advertised, cluster.address(1).port().into());
}

#[test]
fn dropping_connections_spares_other_brokers_and_the_port() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    let mut other = Client::connect(&cluster, 2);
    cluster.until_open_connections(2).wait();
    cluster.drop_connections(1);
    assert_eq!(cluster.open_connections(), 1);
    assert!(client.is_closed());
    other.metadata();
    Client::connect(&cluster, 1).metadata();
}

#[test]
fn dropping_the_cluster_frees_its_port() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let address = cluster.address(1);
    let hold = cluster.on_next(ApiKey::FETCH).hold();
    client.send(12, &request(&[at(0, 0)]));
    hold.until_held().wait();
    let taken = Cluster::builder().port(address.port()).start().unwrap_err();
    assert!(taken.to_string().contains(&address.to_string()), "{taken}");

    drop(cluster);
    TcpListener::bind(address).unwrap();
    assert!(client.is_closed());
    assert_eq!(Cluster::builder().port(address.port()).start().unwrap().address(1), address);
}
