/* From a line of the driver's to a client. */
#include <stdlib.h>
#include <string.h>

#include "peer.h"

Job job_parse(char *line) {
    Job job = {0};
    for (char *field = strtok(line, " \n"); field; field = strtok(NULL, " \n")) {
        char *equals = strchr(field, '=');
        if (!equals || job.count == MAX_FIELDS) fail("cannot take the field", field);
        *equals = '\0';
        job.names[job.count] = field;
        job.values[job.count++] = equals + 1;
    }
    return job;
}

static const char *find(const Job *job, const char *name) {
    for (int i = 0; i < job->count; i++)
        if (!strcmp(job->names[i], name)) return job->values[i];
    return NULL;
}

bool job_has(const Job *job, const char *name) {
    return find(job, name);
}

const char *job_text(const Job *job, const char *name) {
    const char *value = find(job, name);
    if (!value) fail("the job lacks a field", name);
    return value;
}

int64_t job_number(const Job *job, const char *name) {
    char *end;
    int64_t number = strtoll(job_text(job, name), &end, 10);
    if (*end) fail("not a number", name);
    return number;
}

void conf_set(rd_kafka_conf_t *conf, const char *name, const char *value) {
    char why[512];
    if (rd_kafka_conf_set(conf, name, value, why, sizeof why)) fail(name, why);
}

Handle handle_open(const Job *job, rd_kafka_type_t type, rd_kafka_conf_t *conf) {
    conf_set(conf, "bootstrap.servers", job_text(job, "broker"));
    conf_set(conf, "socket.nagle.disable", "true");
    conf_set(conf, "enable.metrics.push", "false");
    char why[512];
    rd_kafka_t *client = rd_kafka_new(type, conf, why, sizeof why);
    if (!client) fail("rd_kafka_new", why);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, job_text(job, "topic"), NULL);
    if (!topic) fail("rd_kafka_topic_new", rd_kafka_err2str(rd_kafka_last_error()));
    return (Handle){client, topic};
}

void handle_close(Handle handle) {
    rd_kafka_topic_destroy(handle.topic);
    rd_kafka_destroy(handle.client);
}
