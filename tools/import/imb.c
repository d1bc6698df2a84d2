/* PingPong, of the Intel MPI Benchmarks. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "tools/import/row.h"

enum { FIRST_DECIMAL_VERSION = 2018 };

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
    self->imb.decimal = true;
    self->imb.binary = strtol(version, NULL, 10) < FIRST_DECIMAL_VERSION;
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

/* Bandwidth is size over time, so each row has a say in the unit. finish() applies it. */
static int convert(table *self, const table_row *row, json_t *record) {
    const figure size = row->of[COLUMN_SIZE], time = row->of[COLUMN_MEAN];
    const figure bandwidth = row->of[COLUMN_BANDWIDTH];
    if (isnan(bandwidth.value)) return 0;
    const char *expected = !self->imb.binary    ? decimal.meaning
                           : !self->imb.decimal ? binary.meaning
                                                : "in either unit";
    self->imb.decimal &= figures_agree(bandwidth, time, size, 1e6 / decimal.bytes_per_s);
    self->imb.binary &= figures_agree(bandwidth, time, size, 1e6 / binary.bytes_per_s);
    if (!self->imb.decimal && !self->imb.binary) {
        return table_refuse(self, "%.0f bytes in %.2f usec is not %.2f (%s)", size.value,
                            time.value, bandwidth.value, expected);
    }
    if (size.value == 0) return 0;
    /* A bandwidth with one digit left, such as 0.01, is known better from the time. */
    if (bandwidth.value < 19 * bandwidth.slack && time.value > 0) {
        row_put(self, record, "bytes_per_s", size.value / time.value, 1e6);
    } else {
        row_put(self, record, "printed", bandwidth.value, 1);
    }
    return 0;
}

static void finish(table *self) {
    const bool in_doubt = self->imb.decimal && self->imb.binary;
    const byte_unit *unit = self->imb.binary ? &binary : &decimal;
    for (size_t i = 0; i < json_array_size(self->run); i++) {
        json_t *record = json_array_get(self->run, i);
        if (!in_doubt) row_put_bandwidth(self, record, get_real(record, "printed"), unit);
        json_object_del(record, "printed");
    }
    if (in_doubt)
        table_note(self, "IMB's Mbytes/sec is left out: its rows fit both 10^6 and 2^20.");
}

const tool_reader imb_reader = {.title_example = "# Benchmarking PingPong",
                                .notice = notice,
                                .convert = convert,
                                .finish = finish};
