/* One job for each line of stdin. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peer.h"

int main(void) {
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        Job job = job_parse(line);
        const char *mode = job_text(&job, "mode");
        if (!strcmp(mode, "consume")) {
            /* It answers before it closes. */
            run_consume(&job);
            continue;
        }
        if (!strcmp(mode, "version")) printf("%s", rd_kafka_version_str());
        else if (!strcmp(mode, "produce")) run_produce(&job);
        else if (!strcmp(mode, "latency")) run_latency(&job);
        else fail("unknown mode", mode);
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}

_Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    _Exit(1);
}

void *allocate(size_t bytes) {
    void *memory = calloc(bytes, 1);
    if (!memory) fail("calloc", "out of memory");
    return memory;
}

int64_t nanos(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
