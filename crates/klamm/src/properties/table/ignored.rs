//! Well-known properties that do not apply. None of them protects a connection to a broker.

pub(in crate::properties) struct Ignored {
    pub(in crate::properties) reason: &'static str,
    /// Separated by spaces. A `*` at the end of one stands for anything.
    pub(in crate::properties) names: &'static str,
}

pub(in crate::properties) const IGNORED: &[Ignored] = &[
    Ignored {
        reason: "offsets are stored by mark_done, and kept by the broker",
        names: "enable.auto.offset.store offset.store.method offset.store.path \
            offset.store.sync.interval.ms",
    },
    Ignored {
        reason: "for parts of consumer groups that klamm does not have",
        names: "group.protocol.type coordinator.query.interval.ms exclude.internal.topics \
            share.acknowledgement.mode share.acquire.mode \
            internal.leave.group.on.close internal.throw.on.fetch.stable.offset.unsupported",
    },
    Ignored {
        reason: "batch.size and buffer.memory bound a producer's batches and queues",
        names: "batch.num.messages queue.buffering.max.messages \
            queue.buffering.backpressure.threshold block.on.buffer.full",
    },
    Ignored {
        reason: "for parts of producers that klamm does not have",
        names: "topic.request.timeout.ms transaction.timeout.ms message.copy.max.bytes \
            delivery.report.only.error produce.offset.report queuing.strategy compression.level \
            compression.gzip.level compression.lz4.level compression.zstd.level \
            partitioner.adaptive.partitioning.enable partitioner.availability.timeout.ms \
            sticky.partitioning.linger.ms metadata.max.idle.ms metadata.fetch.timeout.ms",
    },
    Ignored {
        reason: "for serializers and schema registries",
        names: "key.serializer value.serializer key.deserializer value.deserializer \
            key.serializer.* value.serializer.* key.deserializer.* value.deserializer.* \
            serializer.encoding deserializer.encoding key.converter value.converter \
            header.converter key.converter.* value.converter.* default.key.serde \
            default.value.serde schema.registry.* basic.auth.* bearer.auth.* \
            auto.register.schemas normalize.schemas use.latest.version use.schema.id \
            latest.compatibility.strict max.schemas.per.subject schema.reflection \
            key.subject.name.strategy value.subject.name.strategy specific.avro.* \
            specific.protobuf.* avro.* json.* apicurio.registry.* spring.json.* \
            spring.deserializer.*",
    },
    Ignored {
        reason: "for brokers, admin clients, Connect or Streams",
        names: "bootstrap.controllers admin.* zookeeper.* application.id state.dir \
            processing.guarantee num.stream.threads commit.interval.ms replication.factor \
            plugin.path offset.flush.interval.ms offset.storage.* config.storage.* \
            status.storage.* ssl.client.auth",
    },
    Ignored {
        reason: "a consumer never creates a topic, and a producer leaves that to the broker",
        names: "allow.auto.create.topics",
    },
    Ignored {
        reason: "memory.max.bytes bounds the queues",
        names: "max.poll.records queued.min.messages queued.max.messages.kbytes \
            fetch.queue.backoff.ms consume.callback.max.messages",
    },
    Ignored {
        reason: "tuning that klamm does not have",
        names: "client.dns.lookup broker.address.ttl broker.address.family \
            connections.max.idle.ms default.api.timeout.ms socket.connection.setup.timeout.max.ms \
            socket.keepalive.enable socket.nagle.disable socket.max.fails socket.blocking.max.ms \
            reconnect.backoff.jitter.ms fetch.error.backoff.ms enable.sparse.connections \
            metadata.recovery.strategy metadata.recovery.rebootstrap.trigger.ms \
            metadata.cluster.check.enable metadata.request.timeout.ms \
            topic.metadata.refresh.fast.interval.ms topic.metadata.refresh.fast.cnt \
            topic.metadata.refresh.sparse topic.metadata.propagation.max.ms api.version.request \
            api.version.request.timeout.ms api.version.fallback.ms broker.version.fallback \
            enable.partition.eof sasl.login.connect.timeout.ms sasl.login.read.timeout.ms \
            sasl.login.retry.backoff.ms sasl.login.retry.backoff.max.ms \
            sasl.login.refresh.buffer.seconds sasl.login.refresh.min.period.seconds \
            sasl.login.refresh.window.factor sasl.login.refresh.window.jitter",
    },
    Ignored {
        reason: "for another client's logs, metrics or plugins",
        names: "metric.reporters metrics.num.samples metrics.recording.level \
            metrics.sample.window.ms metrics.context.* auto.include.jmx.reporter \
            enable.metrics.push statistics.interval.ms client.software.name \
            client.software.version interceptor.classes interceptors plugin.library.paths \
            confluent.monitoring.* debug log_level log.queue log.thread.name \
            log.connection.close",
    },
    Ignored {
        reason: "for librdkafka's own API and its bindings",
        names: "builtin.features enabled_events enable.random.seed internal.termination.signal \
            opaque default_topic_conf error_cb throttle_cb stats_cb log_cb background_event_cb \
            socket_cb connect_cb closesocket_cb open_cb resolve_cb consume_cb rebalance_cb \
            offset_commit_cb dr_cb dr_msg_cb partitioner_cb msg_order_cmp go.* dotnet.*",
    },
    #[cfg(not(feature = "archive"))]
    Ignored { reason: "this program is built without the archive feature", names: "archive.*" },
    Ignored { reason: "a PEM truststore has no password", names: "ssl.truststore.password" },
];
