/* Reads a topic from its start, with the batch call. */
#include <inttypes.h>
#include <stdio.h>

#include "peer.h"

/* A batch call returns when it is full or after this long, so a live topic's records wait that long. */
enum { BATCH_WAIT_MS = 100, BATCH_RECORDS = 10000 };

typedef struct {
    uint64_t records, checksum;
} Tally;

static void visit(Tally *tally, rd_kafka_message_t *message) {
    if (message->err) fail("cannot consume", rd_kafka_message_errstr(message));
    const unsigned char *value = message->payload;
    tally->records++;
    tally->checksum += message->offset + message->key_len + message->len + value[message->len - 1];
    rd_kafka_headers_t *headers;
    if (rd_kafka_message_headers(message, &headers)) return;
    const char *name;
    const void *bytes;
    for (size_t i = 0, size; !rd_kafka_header_get_all(headers, i, &name, &bytes, &size); i++) tally->checksum += size;
}

static void read_all(const Job *job, rd_kafka_queue_t *queue) {
    static rd_kafka_message_t *batch[BATCH_RECORDS];
    Tally tally = {0};
    for (uint64_t count = job_number(job, "count"); tally.records < count;) {
        size_t wanted = count - tally.records < BATCH_RECORDS ? count - tally.records : BATCH_RECORDS;
        ssize_t got = rd_kafka_consume_batch_queue(queue, BATCH_WAIT_MS, batch, wanted);
        if (got < 0) fail("rd_kafka_consume_batch_queue", rd_kafka_err2str(rd_kafka_last_error()));
        for (ssize_t i = 0; i < got; i++) {
            visit(&tally, batch[i]);
            rd_kafka_message_destroy(batch[i]);
        }
    }
    printf("%" PRIu64 " %" PRIu64 "\n", tally.records, tally.checksum);
    fflush(stdout);
}

static rd_kafka_conf_t *configure(const Job *job) {
    rd_kafka_conf_t *conf = consumer_conf(job_text(job, "isolation.level"));
    if (job_has(job, "fetch.bytes")) conf_set(conf, "max.partition.fetch.bytes", job_text(job, "fetch.bytes"));
    if (job_has(job, "ca")) {
        conf_set(conf, "security.protocol", "ssl");
        conf_set(conf, "ssl.ca.location", job_text(job, "ca"));
    }
    return conf;
}

static void consume_assigned(const Job *job) {
    rd_kafka_conf_t *conf = configure(job);
    conf_set(conf, "enable.auto.commit", "false");
    conf_set(conf, "enable.auto.offset.store", "false");
    Handle consumer = handle_open(job, RD_KAFKA_CONSUMER, conf);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(consumer.client);
    int partitions = job_number(job, "partitions");
    for (int partition = 0; partition < partitions; partition++)
        if (rd_kafka_consume_start_queue(consumer.topic, partition, 0, queue))
            fail("rd_kafka_consume_start_queue", rd_kafka_err2str(rd_kafka_last_error()));

    read_all(job, queue);
    for (int partition = 0; partition < partitions; partition++) rd_kafka_consume_stop(consumer.topic, partition);
    rd_kafka_queue_destroy(queue);
    handle_close(consumer);
}

static void consume_in_group(const Job *job) {
    rd_kafka_conf_t *conf = configure(job);
    conf_set(conf, "group.id", job_text(job, "group"));
    conf_set(conf, "auto.offset.reset", "earliest");
    Handle consumer = handle_open(job, RD_KAFKA_CONSUMER, conf);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, job_text(job, "topic"), RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t error = rd_kafka_subscribe(consumer.client, topics);
    if (error) fail("rd_kafka_subscribe", rd_kafka_err2str(error));
    rd_kafka_topic_partition_list_destroy(topics);
    rd_kafka_queue_t *queue = rd_kafka_queue_get_consumer(consumer.client);

    read_all(job, queue);
    rd_kafka_queue_destroy(queue);
    rd_kafka_consumer_close(consumer.client);
    handle_close(consumer);
}

void run_consume(const Job *job) {
    if (job_has(job, "group")) consume_in_group(job);
    else consume_assigned(job);
}

rd_kafka_conf_t *consumer_conf(const char *isolation) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    conf_set(conf, "check.crcs", "true");
    conf_set(conf, "isolation.level", isolation);
    /* By default it stops fetching for a second when its queue is full. */
    conf_set(conf, "fetch.queue.backoff.ms", "1");
    return conf;
}
