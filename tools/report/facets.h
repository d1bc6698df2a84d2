/* What tells records apart, for the labels of tables and charts. */
#ifndef XPORT_TOOLS_REPORT_FACETS_H
#define XPORT_TOOLS_REPORT_FACETS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Each function that returns JSON returns a new value. */

/* An object of arrays: the items by their text under `key`, in order of first appearance. */
json_t *grouped_by(const json_t *items, const char *key);

/* Appends `item` to the array that `groups` has, or now gets, under `name`. */
void group_add(json_t *groups, const char *name, json_t *item);

/* The first item of each row and label, for find_labelled(), which lends it or gives NULL. */
json_t *index_labelled(const json_t *items);
const json_t *find_labelled(const json_t *index, uint64_t row, const char *label);

typedef bool record_test(const json_t *record);
json_t *those_that(const json_t *records, record_test *wanted);
bool any_that(const json_t *records, record_test *wanted);

/* Not one that `compare` adds under other conditions: batched, sleeping or deep. */
bool is_usual(const json_t *record);

/* Whether it has a typical_latency(), and whether that is another tool's mean. */
bool is_timed(const json_t *record);
bool is_mean_only(const json_t *record);

/* In place. Records of one size keep their order. */
void sort_by_size(json_t *records);

bool sizes_vary(const json_t *records);

/* The records that are `wanted`, of the size that most of them have. */
typedef enum tie_break { SMALLEST, LARGEST } tie_break;
json_t *at_commonest_size(const json_t *all, record_test *wanted, tie_break tie);

/* A set of keys: those swept, and whichever else of the traffic, file and tool varies. */
json_t *facets_of(const json_t *records);

/* What a record, its sweep or its parameters have under `key`: borrowed, or NULL. */
json_t *facet_of(const json_t *record, const char *key);

/* "" if the record has no such thing. */
json_t *facet_text(const json_t *record, const char *key);

/* The transport less the keys that were swept, and the direction if `where` has one. */
json_t *row_name(const json_t *record, const json_t *where);

/* The wire, with a '*' if it is emulated. */
json_t *wire_label(const json_t *where);

/* The row's name and its `facets`, less the one named `except`. */
json_t *full_name(const json_t *record, json_t *facets, const char *except);

/* Why a figure may say nothing of a real network: "", "emulated", "same host" or both. */
typedef enum caveat { CAVEAT_EMULATED = 1, CAVEAT_SAME_HOST = 2 } caveat;
unsigned caveats_of(const json_t *record);
const char *caveats_text(unsigned caveats);

#endif
