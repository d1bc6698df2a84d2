/* osu_latency, osu_bw and osu_bibw, of the OSU Micro-Benchmarks. */
#include <stdio.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/import/row.h"

static const byte_unit megabytes = {1e6, "MB/s = 10^6 B/s"};

static const column latency_columns[] = {
    {"Size", COLUMN_SIZE, 0, NULL},
    {"Latency (us)", COLUMN_MEAN, 2, NULL},
    {"Avg Latency(us)", COLUMN_MEAN, 2, NULL},
    {"P50 Tail Lat(us)", COLUMN_P50, 2, NULL},
    {"P99 Tail Lat(us)", COLUMN_P99, 2, NULL},
    {"P* Tail Lat(us)", COLUMN_UNUSED, 0, NULL},
    {"Validation", COLUMN_VALIDATION, 0, NULL},
    {0},
};

static const column bandwidth_columns[] = {
    {"Size", COLUMN_SIZE, 0, NULL},
    {"Bandwidth (MB/s)", COLUMN_BANDWIDTH, 2, &megabytes},
    {"Bi-Bandwidth (MB/s)", COLUMN_BANDWIDTH, 2, &megabytes},
    {"P* Tail BW(MB/s)", COLUMN_UNUSED, 0, NULL},
    {"Validation", COLUMN_VALIDATION, 0, NULL},
    {0},
};

static const struct {
    const char *name, *program, *pattern;
} tests[] = {
    {"Latency Test", "osu_latency", "pingpong"},
    {"Bandwidth Test", "osu_bw", "stream"},
    {"Bi-Directional Bandwidth Test", "osu_bibw", "bistream"},
    {"Bidirectional Bandwidth Test", "osu_bibw", "bistream"},
};

/* `name` follows "OSU ", as in "MPI-CUDA Latency Test v7.5". NULL for another test. */
static json_t *identify(const char *name, const char *version) {
    if (!text_take(&name, "MPI")) return NULL;
    if (*name == '-') name += word_width(name);
    text_take(&name, " MANAGED");
    if (!text_take(&name, " ")) return NULL;
    char tool[TITLE_MAX];
    snprintf(tool, sizeof tool, "OSU%s%.*s", *version ? " " : "", (int)strcspn(version, " )"),
             version);
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (word_is(name, tests[i].name)) {
            return table_common(tests[i].pattern, tests[i].program, tool);
        }
    }
    return NULL;
}

static int read_title(table *self, const char *name) {
    const char *version = strstr(name, " Test");
    if (!version) return 0;
    version += strlen(" Test");
    if (*version && !text_take(&version, " v") && !text_take(&version, " (Version ")) return 0;
    json_t *common = identify(name, version);
    if (!common) {
        table_leave_out(self, "\"OSU %.80s\" is not osu_latency, osu_bw or osu_bibw", name);
    }
    table_title(self, &osu_reader, name - strlen("OSU "), common);
    if (common && text_take(&name, "MPI-")) {
        table_set(self, "settings", "accelerator", word_text(name, " "));
    }
    return 1;
}

/* With -T all, one title covers a run for each datatype. Sizes are bytes in all of them. */
static int read_datatype(table *self, const char *name) {
    json_t *datatype = word_text(name, " .");
    const char *before = get_text(json_object_get(self->common, "settings"), "datatype");
    if (*before && strcmp(before, json_string_value(datatype)) != 0) {
        table_end_run(self);
        self->headings_due = 1;
    }
    table_set(self, "settings", "datatype", datatype);
    return 1;
}

static int read_heading(table *self, const text_line *line, const char *rest) {
    static const char *const seconds[] = {"Latency", "Avg Latency", "Bandwidth", "Bi-Bandwidth"};
    const char *start = rest - strlen("Size ");
    bool heading = self->reader == &osu_reader && self->headings_due && line->comment;
    for (size_t i = 0; i < COUNT_OF(seconds); i++) heading |= text_take(&rest, seconds[i]);
    if (!heading) return 0;
    const bool latency = strcmp(get_text(self->common, "pattern"), "pingpong") == 0;
    return table_heading(self, &osu_reader, line, start,
                         latency ? latency_columns : bandwidth_columns);
}

static int notice(table *self, const text_line *line) {
    const char *rest;
    if ((rest = line_after(line, "OSU "))) return read_title(self, rest);
    if ((rest = line_after(line, "Size "))) return read_heading(self, line, rest);
    if (self->reader != &osu_reader || !self->common) return 0;
    if ((rest = line_after(line, "Datatype: "))) return read_datatype(self, rest);
    if (self->has_rows || !(rest = line_after(line, "Send Buffer on "))) return 0;
    table_set(self, "settings", "buffers", new_text(rest - strlen("Send Buffer on ")));
    return 1;
}

static int convert(table *self, const table_row *row, json_t *record) {
    if (!row->unit) return 0;
    row_put(self, record, "bytes_per_s", row->of[COLUMN_BANDWIDTH].value, row->unit->bytes_per_s);
    row_name_unit(record, row->unit);
    return 0;
}

const tool_reader osu_reader = {
    .title_example = "# OSU MPI Latency Test", .notice = notice, .convert = convert};
