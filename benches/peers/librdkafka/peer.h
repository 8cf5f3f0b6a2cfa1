/* librdkafka as a peer. See ../README.md. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { KEY_BYTES = 8, MAX_FIELDS = 32, PATIENCE_MS = 10000 };

/* The name=value fields of one line from the driver. */
typedef struct {
    int count;
    const char *names[MAX_FIELDS], *values[MAX_FIELDS];
} Job;

/* Keys and values, made ahead and used in turn. */
typedef struct {
    char *keys, *values;
    size_t key_count, value_count, key, value;
    size_t key_size, value_size;
} Records;

typedef struct {
    rd_kafka_t *client;
    rd_kafka_topic_t *topic;
} Handle;

/* main.c */
_Noreturn void fail(const char *what, const char *why);
void *allocate(size_t bytes);
int64_t nanos(clockid_t clock);

/* job.c */
Job job_parse(char *line);
bool job_has(const Job *job, const char *name);
const char *job_text(const Job *job, const char *name);
int64_t job_number(const Job *job, const char *name);
void conf_set(rd_kafka_conf_t *conf, const char *name, const char *value);
Handle handle_open(const Job *job, rd_kafka_type_t type, rd_kafka_conf_t *conf);
void handle_close(Handle handle);

/* records.c */
Records records_load(const Job *job);
char *records_next_key(Records *records);
char *records_next_value(Records *records);
void records_free(Records *records);

/* produce.c */
Handle producer_connect(const Job *job);
void producer_send(Handle producer, Records *records, char *value, int flags);
void producer_flush(Handle producer);
void run_produce(const Job *job);

/* consume.c */
rd_kafka_conf_t *consumer_conf(const char *isolation);
void run_consume(const Job *job);

/* latency.c */
void run_latency(const Job *job);
