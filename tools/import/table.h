/* What the three tools' outputs have in common: a title, a heading, then a row for each size. */
#ifndef XPORT_TOOLS_IMPORT_TABLE_H
#define XPORT_TOOLS_IMPORT_TABLE_H

#include <jansson.h>

#include "core/xport.h"
#include "tools/import/line.h"

enum { COLUMNS_MAX = 16, TITLE_MAX = 120 };

typedef enum column_role {
    COLUMN_SIZE,
    COLUMN_MIN,
    COLUMN_P50,
    COLUMN_P99,
    COLUMN_P999,
    COLUMN_MEAN,
    COLUMN_MAX,
    COLUMN_BANDWIDTH,
    COLUMN_RATE,
    COLUMN_VALIDATION,
    COLUMN_UNUSED,
} column_role;

typedef struct byte_unit {
    double bytes_per_s;
    const char *meaning;
} byte_unit;

typedef struct column {
    const char *name; /* spaces do not count, and '*' stands for digits */
    column_role role;
    unsigned decimals; /* the fewest that the tool prints, which gives away a figure cut short */
    const byte_unit *unit;
} column;

/* One row by role, in the tool's units. A column that the table lacks is NaN. */
typedef struct table_row {
    figure of[COLUMN_VALIDATION];
    const byte_unit *unit;
} table_row;

typedef struct table table;

/* Hooks return a negative errno from table_refuse(), or else 0. */
typedef struct tool_reader {
    const char *title_example;
    /* Sees every line, and returns 1 for one that is the tool's own, other than a row. */
    int (*notice)(table *self, const text_line *line);
    /* Checks a row, and adds its rates to a record that holds its size and latencies. */
    int (*convert)(table *self, const table_row *row, json_t *record);
    bool two_sided; /* server and client both print the table */
} tool_reader;

struct table {
    const char *path;
    xp_error *why;
    size_t line_number;
    json_t *results, *notes;
    size_t runs, last_run_at; /* in `results` */
    xp_error left_out;        /* why the first test or row was; the refusal if nothing is read */

    /* Since the title. Each title vouches for one heading, so that none is lent to a later table.
     */
    const tool_reader *reader;
    char title[TITLE_MAX];
    json_t *common; /* what each record starts as; NULL while a test is being skipped */
    size_t headings_due, headings_seen;
    bool has_rows;

    /* Since the heading. No table is open while `column_count` is 0. */
    const column *columns[COLUMNS_MAX];
    size_t column_count;
    size_t prefix_words; /* a rank or a time, before the heading and so before each row */
    bool interrupted;    /* by any other line but "...", since the last record */

    json_t *run, *by_size; /* the records of this run, in order and by their size as text */
    uint64_t last_size;
    bool second_side; /* the run is the other side's figure for a single size */

    struct {
        bool samples, resumes;
    } perftest;
    struct {
        char version[WORD_QUOTED_MAX + 1];
        bool decimal, binary; /* the units that fit every row so far */
    } imb;
};

extern const tool_reader osu_reader, perftest_reader, imb_reader;

#define TABLE_FORMAT __attribute__((format(printf, 2, 3)))

/* Returns -EINVAL, having named the current line. */
int table_refuse(table *self, const char *format, ...) TABLE_FORMAT;
/* Adds a sentence to the notes, once. */
void table_note(table *self, const char *format, ...) TABLE_FORMAT;
/* Notes what the current line holds, which is not read. */
void table_leave_out(table *self, const char *format, ...) TABLE_FORMAT;

/* Starts a test whose records begin as `common`, which it takes. NULL skips the test. Returns 1. */
int table_title(table *self, const tool_reader *reader, const char *title, json_t *common);
json_t *table_common(const char *pattern, const char *program, const char *tool);
/* Sets `group`.`key` for the records to come, and takes `value`. */
void table_set(table *self, const char *group, const char *key, json_t *value);

/* Opens a table whose heading begins at `start`. `known` ends with an empty column. Returns 1. */
int table_heading(table *self, const tool_reader *reader, const text_line *line, const char *start,
                  const column *known);

/* Adds a record, which it takes, to the run. */
int table_add(table *self, json_t *record);
void table_end_run(table *self);
/* Ends the run and the test. */
void table_close(table *self);

#endif
