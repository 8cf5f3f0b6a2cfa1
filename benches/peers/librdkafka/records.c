/* Keys and values, made ahead and used in turn. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peer.h"

Records records_load(const Job *job) {
    const char *path = job_text(job, "values");
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail("cannot open", path);
    size_t bytes = ftell(file);
    rewind(file);
    Records records = {.values = allocate(bytes + 1), .key_count = job_number(job, "keys")};
    if (fread(records.values, bytes, 1, file) != 1) fail("cannot read", path);
    fclose(file);
    records.value_size = strcspn(records.values, "\n");
    records.value_count = bytes / (records.value_size + 1);

    records.key_size = records.key_count ? KEY_BYTES : 0;
    records.keys = allocate(records.key_count * KEY_BYTES + 1);
    for (size_t i = 0; i < records.key_count; i++)
        sprintf(records.keys + i * KEY_BYTES, "%zu", 10000000 + i);
    return records;
}

char *records_next_key(Records *records) {
    if (!records->key_count) return NULL;
    if (records->key == records->key_count) records->key = 0;
    return records->keys + records->key++ * KEY_BYTES;
}

char *records_next_value(Records *records) {
    if (records->value == records->value_count) records->value = 0;
    return records->values + records->value++ * (records->value_size + 1);
}

void records_free(Records *records) {
    free(records->keys);
    free(records->values);
}
