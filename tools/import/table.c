#include "tools/import/table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "core/error.h"

enum { NOTES_MAX = 40 };

/* The text quotes the file, and is bound for a terminal. */
static json_t *sentence(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));
static json_t *sentence(const char *format, va_list arguments) {
    char text[XP_ERROR_MAX];
    vsnprintf(text, sizeof text, format, arguments);
    return new_text(text);
}

static int blame_line(const table *self, xp_error *why, const char *reason) {
    const size_t len = strlen(self->path), room = 120;
    return xp_error_set(why, -EINVAL, "%s%s, line %zu: %s", len > room ? "..." : "",
                        self->path + (len > room ? len - room : 0), self->line_number, reason);
}

int table_refuse(table *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *reason = sentence(format, arguments);
    va_end(arguments);
    const int rc = blame_line(self, self->why, json_string_value(reason));
    json_decref(reason);
    return rc;
}

void table_note(table *self, const char *format, ...) {
    const size_t count = json_array_size(self->notes);
    if (count == NOTES_MAX)
        json_array_append_new(self->notes, new_text("More notes are not shown."));
    if (count >= NOTES_MAX) return;
    va_list arguments;
    va_start(arguments, format);
    json_t *note = sentence(format, arguments);
    va_end(arguments);
    bool known = false;
    for (size_t i = 0; i < count; i++) known |= json_equal(note, json_array_get(self->notes, i));
    if (!known) json_array_append(self->notes, note);
    json_decref(note);
}

void table_leave_out(table *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *reason = sentence(format, arguments);
    va_end(arguments);
    if (!self->left_out.code) blame_line(self, &self->left_out, json_string_value(reason));
    table_note(self, "Left out at line %zu: %s.", self->line_number, json_string_value(reason));
    json_decref(reason);
}

static bool same_figures(const json_t *a, const json_t *b) {
    static const char *const keys[] = {"transport", "size", "latency_us", "bytes_per_s",
                                       "messages_per_s"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *ours = json_object_get(a, keys[i]), *theirs = json_object_get(b, keys[i]);
        if ((ours || theirs) && !json_equal(ours, theirs)) return false;
    }
    return true;
}

/* In the bandwidth tests of WRITE and READ, the server prints the client's figures. */
static bool echoes_last_run(const table *self) {
    const size_t count = json_array_size(self->run);
    if (json_array_size(self->results) - self->last_run_at != count) return false;
    for (size_t i = 0; i < count; i++) {
        const json_t *earlier = json_array_get(self->results, self->last_run_at + i);
        if (!same_figures(earlier, json_array_get(self->run, i))) return false;
    }
    return true;
}

static void note_echo(table *self) {
    table_note(self, "Figures printed twice, as by server and client, are counted once.");
}

static void keep_run(table *self) {
    json_t *row = new_count(self->runs++);
    for (size_t i = 0; i < json_array_size(self->run); i++) {
        json_object_set(json_array_get(self->run, i), "row", row);
    }
    json_decref(row);
    self->last_run_at = json_array_size(self->results);
    json_array_extend(self->results, self->run);
}

void table_end_run(table *self) {
    if (!json_array_size(self->run)) return;
    if (self->reader->two_sided && echoes_last_run(self)) {
        note_echo(self);
    } else {
        keep_run(self);
    }
    json_array_clear(self->run);
    json_decref(self->by_size); /* clearing would visit every bucket of the largest run so far */
    self->by_size = json_object();
    self->second_side = false;
}

void table_close(table *self) {
    if (self->common && !self->has_rows)
        table_note(self, "One \"%.80s\" has no row of figures.", self->title);
    table_end_run(self);
    json_decref(self->common);
    self->common = NULL;
    self->reader = NULL;
    self->column_count = self->headings_due = self->headings_seen = 0;
    self->has_rows = false;
}

json_t *table_common(const char *pattern, const char *program, const char *tool) {
    return must(json_pack("{ss ss so sn si}", "pattern", pattern, "transport", program, "tool",
                          new_text(tool), "wire", "ranks", 2));
}

int table_title(table *self, const tool_reader *reader, const char *title, json_t *common) {
    const bool other_side = reader->two_sided && self->reader == reader && !self->has_rows &&
                            strncmp(title, self->title, TITLE_MAX - 1) == 0;
    if (other_side) {
        json_decref(common);
    } else {
        table_close(self);
        self->reader = reader;
        self->common = common;
        snprintf(self->title, sizeof self->title, "%s", title);
    }
    self->headings_due++;
    return 1;
}

void table_set(table *self, const char *group, const char *key, json_t *value) {
    json_t *shared = json_object_get(self->common, group);
    json_t *own = shared ? json_copy(shared) : json_object();
    json_object_set_new(own, key, value);
    json_object_set_new(self->common, group, own);
}

/* What follows `name` at the start of `text`, or NULL. */
static const char *after_name(const char *text, const char *name) {
    for (; *name; name++) {
        if (*name == ' ') continue;
        text += *text == ' ';
        if (*name == '*') {
            text += strspn(text, "0123456789");
        } else if (*text++ != *name) {
            return NULL;
        }
    }
    return text + (*text == ' ');
}

static int read_columns(table *self, const char *text, const column *known) {
    bool seen[COLUMN_UNUSED + 1] = {false};
    for (self->column_count = 0; *text; self->column_count++) {
        const column *match = known;
        while (match->name && !after_name(text, match->name)) match++;
        if (!match->name || self->column_count == COLUMNS_MAX) {
            return table_refuse(self,
                                "the column \"%.40s\" is not one that is read under \"%.60s\"",
                                text, self->title);
        }
        if (seen[match->role] && match->role != COLUMN_UNUSED) {
            return table_refuse(self,
                                "the column \"%s\" is here twice: paste one run below the other",
                                match->name);
        }
        seen[match->role] = true;
        self->columns[self->column_count] = match;
        text = after_name(text, match->name);
    }
    return 1;
}

int table_heading(table *self, const tool_reader *reader, const text_line *line, const char *start,
                  const column *known) {
    if (self->reader == reader && !self->common) return 1;
    if (self->reader != reader || !self->headings_due) {
        return table_refuse(self,
                            "several tests print this heading, so paste its title too, such as "
                            "\"%s\"",
                            reader->title_example);
    }
    self->headings_due--;
    self->headings_seen++;
    self->prefix_words = line_words_before(line, start);
    self->interrupted = false;
    return read_columns(self, start, known);
}

int table_add(table *self, json_t *record) {
    char key[24];
    const uint64_t size = get_count(record, "size");
    snprintf(key, sizeof key, "%" PRIu64, size);
    const json_t *earlier = json_object_get(self->by_size, key);
    /* Two sides' figures for one size are two runs. Those of a sweep could not be told apart. */
    const bool second_side = earlier && self->headings_seen == 2 && !self->second_side &&
                             self->reader->two_sided && json_array_size(self->run) == 1;
    /* Sweeps double. Only that shows a row after a break to be of the same table. */
    const bool astray = self->interrupted && !earlier && json_array_size(self->run) &&
                        size != (self->last_size ? 2 * self->last_size : 1);
    int rc = 0;
    if (earlier && same_figures(earlier, record)) {
        note_echo(self);
    } else if ((earlier && !second_side) || self->second_side) {
        rc = table_refuse(self,
                          "this table has two different rows for one size: keep one side or one "
                          "run, or give each its own title and heading");
    } else if (astray) {
        rc = table_refuse(self,
                          "this row comes after a break and does not continue the table above: "
                          "close the gap, or paste the row's own title and heading");
    } else {
        if (second_side) table_end_run(self);
        self->second_side = second_side;
        self->last_size = size;
        self->interrupted = false;
        json_object_set_nocheck(self->by_size, key, record);
        json_array_append(self->run, record);
    }
    json_decref(record);
    return rc;
}
