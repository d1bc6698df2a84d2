/* Flag tables. One row drives parsing, help, the plan sent to agents and the saved settings. */
#ifndef XPORT_BENCH_BASE_FLAGS_H
#define XPORT_BENCH_BASE_FLAGS_H

#include <jansson.h>
#include <stdbool.h>

#include "core/xport.h"

#define FLAG_LIST_MAX 64
#define FLAG_FORM_MAX 160

typedef enum flag_type {
    /* The field is a uint64_t. */
    FLAG_COUNT,
    FLAG_SIZE,   /* bytes */
    FLAG_TIME,   /* nanoseconds */
    FLAG_SWITCH, /* 0 or 1 */
    FLAG_CHOICE, /* an index into `choices` */
    /* These borrow the text that they are given. */
    FLAG_TEXT,  /* a const char * */
    FLAG_TEXTS, /* a text_list; the only type that may be repeated */
    FLAG_SIZES, /* a size_list */
} flag_type;

/* The value "auto", which a row takes if that is its `initial`. */
#define FLAG_AUTO UINT64_MAX

typedef struct text_list {
    size_t count;
    const char *items[FLAG_LIST_MAX];
} text_list;

typedef struct size_list {
    size_t count;
    uint64_t items[FLAG_LIST_MAX];
} size_list;

typedef struct flag {
    const char *name; /* NULL ends a table */
    flag_type type;
    size_t offset;       /* of the field in the table's struct */
    const char *initial; /* NULL: the field stays zero */
    const char *help;
    uint64_t min;
    uint64_t max;
    const char *const *choices; /* ends with NULL */
    const char *value_name;     /* for help, where the type does not say it */
    const char *letter;         /* its short name */
} flag;

const flag *flag_find(const flag *table, const char *name);
void flags_init(const flag *table, void *values);

/* 0, or -EINVAL with the accepted form. */
int flag_set(const flag *row, void *values, const char *text, xp_error *why);

/* The accepted values in words. Returns `out`. */
const char *flag_form(const flag *row, char out[FLAG_FORM_MAX]);

/* For tables of uint64_t fields only. Loading checks as flag_set() does. */
json_t *flags_save(const flag *table, const void *values);
int flags_load(const flag *table, void *values, const json_t *saved, xp_error *why);

#endif
