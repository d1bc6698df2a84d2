#include "tools/import/row.h"

#include <math.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"

void row_put(table *self, json_t *object, const char *key, double value, double scale) {
    if (value > 0) json_object_set_new_nocheck(object, key, new_real(value * scale));
    if (value == 0) table_note(self, "A figure that its tool rounded to 0.00 is left out.");
}

void row_name_unit(json_t *record, const byte_unit *unit) {
    json_object_set_new_nocheck(record, "original_unit", json_string_nocheck(unit->meaning));
}

static int read_cell(table *self, const column *kind, const char *word, table_row *row) {
    const int width = word_width(word);
    if (kind->role == COLUMN_VALIDATION) {
        if (word_is(word, "Pass")) return 0;
        return table_refuse(self, "validation says \"%.*s\", not \"Pass\"", width, word);
    }
    if (kind->role == COLUMN_UNUSED && word_numeric(word)) return 0;
    figure value;
    if (!word_figure(word, &value) || (kind->role == COLUMN_SIZE && value.decimals)) {
        return table_refuse(self, "\"%.*s\" under \"%s\" is not a number as the tool prints it",
                            width, word, kind->name);
    }
    if (value.decimals < kind->decimals) {
        return table_refuse(self, "\"%.*s\" under \"%s\" is cut short: the tool prints %u decimals",
                            width, word, kind->name, kind->decimals);
    }
    row->of[kind->role] = value;
    if (kind->unit) row->unit = kind->unit;
    return 0;
}

static void put_latencies(table *self, const table_row *row, json_t *record) {
    static const char *const keys[] = {[COLUMN_P50] = "p50",
                                       [COLUMN_P99] = "p99",
                                       [COLUMN_P999] = "p999",
                                       [COLUMN_MEAN] = "mean",
                                       [COLUMN_MAX] = "max"};
    json_t *latency = NULL;
    for (column_role role = COLUMN_P50; role <= COLUMN_MAX; role++) {
        if (!latency && row->of[role].value > 0) latency = json_object();
        row_put(self, latency, keys[role], row->of[role].value, 1);
    }
    if (latency) json_object_set_new_nocheck(record, "latency_us", latency);
}

static int keep(table *self, const table_row *row) {
    json_t *record = must(json_copy(self->common));
    json_object_set_new_nocheck(record, "size", new_count((uint64_t)row->of[COLUMN_SIZE].value));
    put_latencies(self, row, record);
    const int rc = self->reader->convert(self, row, record);
    if (!rc && (json_object_get(record, "latency_us") || json_object_get(record, "bytes_per_s") ||
                json_object_get(record, "messages_per_s"))) {
        return table_add(self, record);
    }
    if (!rc) table_leave_out(self, "the row has no figure above 0.00");
    json_decref(record);
    return rc;
}

static int read_cells(table *self, const char *const *words, size_t count) {
    if (count != self->column_count) {
        return table_refuse(self, "the heading has %zu columns and this row has %zu%s",
                            self->column_count, count,
                            count < self->column_count ? ": it is cut short or wrapped" : "");
    }
    table_row row = {0};
    for (size_t i = 0; i < COUNT_OF(row.of); i++) row.of[i].value = NAN;
    for (size_t i = 0; i < count; i++) {
        const int rc = read_cell(self, self->columns[i], words[i], &row);
        if (rc) return rc;
    }
    self->has_rows = true;
    return keep(self, &row);
}

/* Whether the line's last `count` words are a size and figures. */
static bool ends_in_row(const text_line *line, size_t count) {
    figure value;
    if (count < 2 || count > line->count) return false;
    const char *const *words = line->words + line->count - count;
    if (!word_figure(words[0], &value) || value.decimals) return false;
    for (size_t i = 1; i < count; i++) {
        if (!word_figure(words[i], &value) && !word_is(words[i], "Pass")) return false;
    }
    return value.decimals >= 2;
}

/* A log's label, such as "osu_bw.log:" or "[osu_bw]", is not a command. */
static bool holds_command(const text_line *line) {
    static const char *const programs[] = {"osu_", "ib_send_", "ib_write_", "ib_read_", "IMB-"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const char *rest = line_after(line, programs[i]);
        if (rest && !strchr(":]", rest[(ptrdiff_t)strcspn(rest, " ") - 1])) return true;
    }
    return false;
}

static bool is_ellipsis(const char *text) {
    text_take(&text, "[");
    if (!text_take(&text, "\xe2\x80\xa6") && !text_take(&text, "...")) return false;
    return !text[strspn(text, ". ]")];
}

static int read_prose(table *self, const text_line *line, const char *const *words, size_t count) {
    figure size;
    if (ends_in_row(line, self->column_count)) {
        return table_refuse(self, "this row does not begin as its heading does: \"%.60s\"",
                            line->text);
    }
    if (count && word_figure(words[0], &size) && !size.decimals) {
        table_leave_out(self, "\"%.80s\" is not a row of figures", words[0]);
    }
    self->interrupted |= !count || !is_ellipsis(words[0]);
    return 0;
}

int row_read(table *self, const text_line *line) {
    if (holds_command(line)) table_close(self);
    if (!self->column_count) {
        const bool skipping = self->reader && !self->common;
        if (skipping || !ends_in_row(line, line->count)) return 0;
        return table_refuse(self,
                            "these figures have no heading: paste the output from its title on");
    }
    const size_t prefix = self->prefix_words < line->count ? self->prefix_words : line->count;
    const char *const *words = line->words + prefix;
    const size_t count = line->count - prefix;
    /* A date or a time begins a log's line. A size with prose after it is a warning. */
    const bool row = count && word_numeric(words[0]) &&
                     strcspn(words[0] + 1, ":-/)") + 1 >= (size_t)word_width(words[0]) &&
                     (count == 1 || count == self->column_count || word_numeric(words[1]));
    if (!row) return read_prose(self, line, words, count);
    if (line->comment) {
        table_leave_out(self, "the row is commented out");
        return 0;
    }
    const int rc = read_cells(self, words, count);
    self->interrupted |= line->fence;
    return rc;
}
