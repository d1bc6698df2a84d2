/* PingPong, of the Intel MPI Benchmarks. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/import/row.h"

/* Releases before this one count in 2^20, and those after it in 10^6. Its own rows must tell. */
enum { UNIT_CHANGED = 2017 };

static const byte_unit decimal = {1e6, "Mbytes/sec = 10^6 B/s"};
static const byte_unit binary = {0x1p20, "Mbytes/sec = 2^20 B/s"};

static const column columns[] = {
    {"bytes", COLUMN_SIZE, 0, NULL},
    {"repetitions", COLUMN_UNUSED, 0, NULL},
    {"t[usec]", COLUMN_MEAN, 2, NULL},
    {"Mbytes/sec", COLUMN_BANDWIDTH, 2, NULL},
    {0},
};

/* "Intel(R) MPI Benchmarks 2021.3, MPI-1 part", or "Intel (R) MPI Benchmark Suite V3.2, ...". */
static int read_banner(table *self, const char *rest) {
    if (!text_take(&rest, "s ") && !text_take(&rest, " Suite V")) return 0;
    if (!isdigit((unsigned char)*rest) || !strstr(rest, " part")) return 0;
    table_close(self);
    snprintf(self->imb.version, sizeof self->imb.version, "%.*s", (int)strcspn(rest, ","), rest);
    return 1;
}

static int read_title(table *self, const text_line *line, const char *name) {
    if (name != line->words[line->count - 1] || !isupper((unsigned char)*name)) return 0;
    if (strcmp(name, "PingPong") != 0) {
        table_leave_out(self, "IMB's %.40s is not PingPong", name);
        return table_title(self, &imb_reader, name, NULL);
    }
    const char *version = self->imb.version;
    char tool[TITLE_MAX];
    snprintf(tool, sizeof tool, "IMB%s%s", *version ? " " : "", version);
    table_title(self, &imb_reader, name, table_common("pingpong", "IMB-MPI1 PingPong", tool));
    const long release = strtol(version, NULL, 10);
    self->imb.decimal = !release || release >= UNIT_CHANGED;
    self->imb.binary = release <= UNIT_CHANGED;
    self->imb.version[0] = '\0'; /* a later PingPong is another run, perhaps of another version */
    return 1;
}

static int notice(table *self, const text_line *line) {
    static const char heading[] = "bytes repetitions ";
    const char *rest;
    if ((rest = line_after(line, "MPI Benchmark"))) return read_banner(self, rest);
    if ((rest = line_after(line, "Benchmarking "))) return read_title(self, line, rest);
    if ((rest = line_after(line, heading))) {
        return table_heading(self, &imb_reader, line, rest - strlen(heading), columns);
    }
    if (!line_after(line, "All processes entering MPI_Finalize")) return 0;
    table_close(self);
    self->imb.version[0] = '\0';
    return 1;
}

static const byte_unit *known_unit(const table *self) {
    if (self->imb.decimal == self->imb.binary) return NULL;
    return self->imb.decimal ? &decimal : &binary;
}

/* Bandwidth is size over time, so each row has a say in the unit. */
static int convert(table *self, const table_row *row, json_t *record) {
    const figure size = row->of[COLUMN_SIZE], time = row->of[COLUMN_MEAN];
    const figure bandwidth = row->of[COLUMN_BANDWIDTH];
    if (isnan(bandwidth.value) || isnan(time.value)) {
        return table_refuse(self, "the table lacks the column t[usec] or Mbytes/sec");
    }
    const byte_unit *expected = known_unit(self);
    self->imb.decimal &= figures_agree(bandwidth, time, size, 1e6 / decimal.bytes_per_s);
    self->imb.binary &= figures_agree(bandwidth, time, size, 1e6 / binary.bytes_per_s);
    if (!self->imb.decimal && !self->imb.binary) {
        return table_refuse(self, "%.0f bytes in %.2f usec is not %.2f (%s)", size.value,
                            time.value, bandwidth.value,
                            expected ? expected->meaning : "in either unit");
    }
    const byte_unit *unit = known_unit(self);
    if (unit) row_name_unit(record, unit);
    if (unit && !figure_coarse(bandwidth)) {
        row_put(self, record, "bytes_per_s", bandwidth.value, unit->bytes_per_s);
    } else if (size.value > 0 && time.value > 0) {
        row_put(self, record, "bytes_per_s", size.value / time.value, 1e6);
    }
    return 0;
}

const tool_reader imb_reader = {
    .title_example = "# Benchmarking PingPong", .notice = notice, .convert = convert};
