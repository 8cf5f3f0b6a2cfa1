/* Sends at a fixed rate, and times each record from when it was due to when a consumer has it. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peer.h"

/* Both are big-endian. */
typedef struct {
    uint64_t run, sequence;
} Stamp;

typedef struct {
    Handle producer;
    Records records;
    uint64_t run;
    int64_t count, rate, start;
    /* By sequence number, and 0 until the record arrives. */
    int64_t *nanos;
} Latency;

static int64_t due(const Latency *latency, int64_t sequence) {
    return latency->start + sequence * 1000000000 / latency->rate;
}

static void *send_all(void *argument) {
    Latency *latency = argument;
    for (int64_t sequence = 0; sequence < latency->count; sequence++) {
        char *value = records_next_value(&latency->records);
        memcpy(value, &(Stamp){htobe64(latency->run), htobe64(sequence)}, sizeof(Stamp));
        int64_t time = due(latency, sequence);
        struct timespec until = {time / 1000000000, time % 1000000000};
        while (nanos(CLOCK_MONOTONIC) < time) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        producer_send(latency->producer, &latency->records, value, RD_KAFKA_MSG_F_COPY);
    }
    return NULL;
}

static void receive_all(Latency *latency, rd_kafka_queue_t *queue) {
    for (int64_t missing = latency->count; missing > 0;) {
        /* The batch calls would wait for their batch to fill. */
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, PATIENCE_MS);
        int64_t now = nanos(CLOCK_MONOTONIC);
        if (!message) fail("records never arrived", rd_kafka_err2str(rd_kafka_last_error()));
        if (message->err) fail("cannot consume", rd_kafka_message_errstr(message));
        Stamp stamp = {0};
        if (message->len >= sizeof stamp) memcpy(&stamp, message->payload, sizeof stamp);
        rd_kafka_message_destroy(message);
        int64_t sequence = be64toh(stamp.sequence);
        if (be64toh(stamp.run) != latency->run || latency->nanos[sequence]) continue;
        latency->nanos[sequence] = now - due(latency, sequence);
        missing--;
    }
}

static Handle consumer_connect(const Job *job) {
    rd_kafka_conf_t *conf = consumer_conf("read_uncommitted");
    conf_set(conf, "fetch.min.bytes", job_text(job, "fetch.min.bytes"));
    conf_set(conf, "fetch.wait.max.ms", job_text(job, "fetch.max.wait.ms"));
    conf_set(conf, "enable.auto.commit", "false");
    return handle_open(job, RD_KAFKA_CONSUMER, conf);
}

/* Returns once the producer's empty record has come, so the consumer's start-up is over. */
static rd_kafka_queue_t *consumer_start(Handle consumer, int partitions) {
    rd_kafka_queue_t *queue = rd_kafka_queue_new(consumer.client);
    for (int partition = 0; partition < partitions; partition++)
        if (rd_kafka_consume_start_queue(consumer.topic, partition, 0, queue))
            fail("rd_kafka_consume_start_queue", rd_kafka_err2str(rd_kafka_last_error()));
    rd_kafka_message_t *first = rd_kafka_consume_queue(queue, PATIENCE_MS);
    if (!first || first->err) fail("cannot consume", "the first record never arrived");
    rd_kafka_message_destroy(first);
    return queue;
}

void run_latency(const Job *job) {
    Latency latency = {
        .producer = producer_connect(job),
        .records = records_load(job),
        .run = job_number(job, "run"),
        .count = job_number(job, "count"),
        .rate = job_number(job, "rate"),
    };
    latency.nanos = allocate(latency.count * sizeof *latency.nanos);
    int partitions = job_number(job, "partitions");
    Handle consumer = consumer_connect(job);
    rd_kafka_queue_t *queue = consumer_start(consumer, partitions);

    latency.start = nanos(CLOCK_MONOTONIC);
    pthread_t pacer;
    if ((errno = pthread_create(&pacer, NULL, send_all, &latency))) fail("pthread_create", strerror(errno));
    receive_all(&latency, queue);
    pthread_join(pacer, NULL);
    producer_flush(latency.producer);
    for (int64_t i = 0; i < latency.count; i++) printf("%" PRId64 " ", latency.nanos[i]);

    for (int partition = 0; partition < partitions; partition++) rd_kafka_consume_stop(consumer.topic, partition);
    rd_kafka_queue_destroy(queue);
    handle_close(consumer);
    handle_close(latency.producer);
    records_free(&latency.records);
    free(latency.nanos);
}
