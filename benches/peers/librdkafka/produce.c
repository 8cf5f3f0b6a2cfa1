/* Sends at full speed. */
#include <inttypes.h>
#include <stdio.h>

#include "peer.h"

void run_produce(const Job *job) {
    Records records = records_load(job);
    Handle producer = producer_connect(job);
    int64_t count = job_number(job, "count");

    int64_t start = nanos(CLOCK_MONOTONIC), cpu = nanos(CLOCK_PROCESS_CPUTIME_ID);
    /* The values outlive the producer, so it need not copy them. */
    for (int64_t i = 0; i < count; i++) producer_send(producer, &records, records_next_value(&records), 0);
    producer_flush(producer);
    printf("%" PRId64 " %" PRId64, nanos(CLOCK_MONOTONIC) - start, nanos(CLOCK_PROCESS_CPUTIME_ID) - cpu);

    handle_close(producer);
    records_free(&records);
}

static void check_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *opaque) {
    (void)client, (void)opaque;
    if (message->err) fail("a record was not delivered", rd_kafka_err2str(message->err));
}

/* A producer that has had one empty record acknowledged, so its start-up is over. */
Handle producer_connect(const Job *job) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    const char *shared[] = {"acks", "enable.idempotence", "batch.size", "linger.ms", "compression.type"};
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++) conf_set(conf, shared[i], job_text(job, shared[i]));
    char kbytes[24];
    sprintf(kbytes, "%" PRId64, job_number(job, "buffer.memory") / 1024);
    conf_set(conf, "queue.buffering.max.kbytes", kbytes);
    /* Only bytes limit the buffer and a batch, as in the other clients. */
    conf_set(conf, "queue.buffering.max.messages", "10000000");
    conf_set(conf, "batch.num.messages", "1000000");
    conf_set(conf, "partitioner", "murmur2_random");
    conf_set(conf, "delivery.report.only.error", "true");
    rd_kafka_conf_set_dr_msg_cb(conf, check_delivery);

    Handle producer = handle_open(job, RD_KAFKA_PRODUCER, conf);
    producer_send(producer, &(Records){0}, "", 0);
    producer_flush(producer);
    return producer;
}

void producer_send(Handle producer, Records *records, char *value, int flags) {
    char *key = records_next_key(records);
    while (rd_kafka_produce(producer.topic, RD_KAFKA_PARTITION_UA, flags, value, records->value_size, key,
                            records->key_size, NULL)) {
        rd_kafka_resp_err_t error = rd_kafka_last_error();
        if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) fail("rd_kafka_produce", rd_kafka_err2str(error));
        /* A nap is cheaper than RD_KAFKA_MSG_F_BLOCK, and a full buffer lasts far longer. */
        rd_kafka_poll(producer.client, 5);
    }
}

void producer_flush(Handle producer) {
    rd_kafka_resp_err_t error = rd_kafka_flush(producer.client, 6 * PATIENCE_MS);
    if (error) fail("rd_kafka_flush", rd_kafka_err2str(error));
}
