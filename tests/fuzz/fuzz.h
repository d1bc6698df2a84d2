/* What the libFuzzer targets share. tools/fuzz builds and runs them. */
#ifndef XPORT_TESTS_FUZZ_FUZZ_H
#define XPORT_TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/xport.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                        \
        }                                                                   \
    } while (0)

/* An application with one connection, which checks each event against xport.h. */
typedef struct victim {
    xp_conn *conn;
    uint8_t habits; /* bits that make it echo, pause and put offers off */
    bool closed;
    bool offered;
    uint64_t offer;
    size_t offer_len;
    size_t outstanding;
} victim;

xp_handler victim_handle;

/* Resumes, and answers any offer that it put off. */
void victim_catch_up(victim *self);

/* The path of a file that holds these bytes, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

#endif
