/* ib_send, ib_write and ib_read, each as _lat and _bw. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/must.h"
#include "tools/import/row.h"

static const byte_unit megabytes = {0x1p20, "MB/sec = 2^20 B/s"};
static const byte_unit mebibytes = {0x1p20, "MiB/sec = 2^20 B/s"};
static const byte_unit gigabits = {1e9 / 8, "Gb/sec = 10^9 bit/s"};

static const column latency_columns[] = {
    {"bytes", COLUMN_SIZE, 0, NULL},
    {"iterations", COLUMN_UNUSED, 0, NULL},
    {"t_min[usec]", COLUMN_MIN, 2, NULL},
    {"t_max[usec]", COLUMN_MAX, 2, NULL},
    {"t_typical[usec]", COLUMN_P50, 2, NULL},
    {"t_avg[usec]", COLUMN_MEAN, 2, NULL},
    {"t_stdev[usec]", COLUMN_UNUSED, 0, NULL},
    {"99% percentile[usec]", COLUMN_P99, 2, NULL},
    {"99.9% percentile[usec]", COLUMN_P999, 2, NULL},
    {"tps average", COLUMN_RATE, 2, NULL},
    {"CPU_Util[%]", COLUMN_UNUSED, 0, NULL},
    {0},
};

static const column bandwidth_columns[] = {
    {"bytes", COLUMN_SIZE, 0, NULL},
    {"iterations", COLUMN_UNUSED, 0, NULL},
    {"BW average[MB/sec]", COLUMN_BANDWIDTH, 2, &megabytes},
    {"BW average[MiB/sec]", COLUMN_BANDWIDTH, 2, &mebibytes},
    {"BW average[Gb/sec]", COLUMN_BANDWIDTH, 2, &gigabits},
    {"MsgRate[Mpps]", COLUMN_RATE, 6, NULL},
    {"BW peak[MB/sec]", COLUMN_UNUSED, 0, NULL},
    {"BW peak[MiB/sec]", COLUMN_UNUSED, 0, NULL},
    {"BW peak[Gb/sec]", COLUMN_UNUSED, 0, NULL},
    {"BW Port*[MB/sec]", COLUMN_UNUSED, 0, NULL},
    {"BW Port*[MiB/sec]", COLUMN_UNUSED, 0, NULL},
    {"BW Port*[Gb/sec]", COLUMN_UNUSED, 0, NULL},
    {"MsgRate Port*[Mpps]", COLUMN_UNUSED, 0, NULL},
    {"CPU_Util[%]", COLUMN_UNUSED, 0, NULL},
    {0},
};

static const struct {
    const char *label, *group, *key;
} settings[] = {
    {"Device", "link", "device"},
    {"Mtu", "link", "mtu"},
    {"Number of qps", "settings", "qps"},
    {"Connection type", "settings", "connection"},
    {"Link type", "settings", "link_type"},
    {"Dual-port", "settings", "dual_port"},
    {"Using SRQ", "settings", "srq"},
    {"TX depth", "settings", "tx_depth"},
    {"RX depth", "settings", "rx_depth"},
    {"Post List", "settings", "post_list"},
    {"CQ Moderation", "settings", "cq_moderation"},
    {"Max inline data", "settings", "inline"},
    {"Outstand reads", "settings", "outstanding_reads"},
};

static bool pattern_is(const table *self, const char *pattern) {
    return strcmp(get_text(self->common, "pattern"), pattern) == 0;
}

static bool is_latency(const table *self) {
    return pattern_is(self, "pingpong") || pattern_is(self, "read");
}

/* `rest` follows the verb, as in " Bidirectional Post List BW Test". NULL for another test. */
static json_t *identify(const char *verb, const char *rest) {
    text_take(&rest, "_imm");
    const bool both = text_take(&rest, " Bidirectional");
    text_take(&rest, " Post List");
    const bool latency = strcmp(rest, " Latency Test") == 0;
    if (!verb || (!latency && strcmp(rest, " BW Test") != 0)) return NULL;
    const bool whole = latency && strcmp(verb, "read") == 0;
    char program[TITLE_MAX];
    snprintf(program, sizeof program, "ib_%s_%s", verb, latency ? "lat" : "bw");
    const char *pattern = latency ? (whole ? "read" : "pingpong") : (both ? "bistream" : "stream");
    json_t *common = table_common(pattern, program, "perftest");
    json_object_set_new(common, "wire", json_string("rdma"));
    if (whole) json_object_set_new(common, "latency_is", json_string("a whole RDMA READ"));
    return common;
}

static int read_title(table *self, const text_line *line) {
    static const struct {
        const char *printed, *verb;
    } verbs[] = {
        {"Send", "send"}, {"RDMA_Write", "write"}, {"RDMA_Read", "read"}, {"Atomic", NULL}};
    if (!line->count || strcmp(line->words[line->count - 1], "Test") != 0) return 0;
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        const char *rest = line_after(line, verbs[i].printed);
        if (!rest) continue;
        const char *title = rest - strlen(verbs[i].printed);
        json_t *common = identify(verbs[i].verb, rest);
        if (!common) {
            table_leave_out(self, "\"%.80s\" is not a SEND, WRITE or READ between two ranks",
                            title);
        }
        table_title(self, &perftest_reader, title, common);
        if (text_take(&rest, "_imm")) table_set(self, "settings", "immediate", json_string("ON"));
        self->perftest.samples = self->perftest.resumes = false;
        return 1;
    }
    return 0;
}

/* Where two sides, or a failed run and its retry, disagree, the setting is not known. */
static void merge_setting(table *self, const char *group, const char *key, json_t *value) {
    const json_t *before = json_object_get(json_object_get(self->common, group), key);
    const bool differs = before && !json_equal(before, value);
    table_set(self, group, key, differs ? json_null() : json_incref(value));
    json_decref(value);
}

static void read_setting(table *self, const char *group, const char *key, const char *word) {
    json_t *value = word_text(word, " [");
    if (strcmp(key, "mtu") == 0) {
        figure bytes;
        const bool known = word_figure(json_string_value(value), &bytes) && !bytes.decimals;
        json_decref(value);
        value = known ? new_count((uint64_t)bytes.value) : json_null();
    }
    merge_setting(self, group, key, value);
    if (strcmp(key, "device") == 0 && (text_take(&word, "rxe") || text_take(&word, "siw"))) {
        json_object_set_new(self->common, "emulated", json_true());
    } else if (strcmp(key, "dual_port") == 0 && word_is(word, "ON")) {
        table_note(self, "A dual-port figure is the sum of both ports.");
    } else if (strcmp(key, "connection") == 0 && word_is(word, "RawEth")) {
        table_leave_out(self, "raw Ethernet is not a SEND, WRITE or READ between two ranks");
        table_title(self, &perftest_reader, "RawEth", NULL);
    }
}

static void read_settings(table *self, const text_line *line) {
    for (size_t i = 0; i < COUNT_OF(settings) && self->common; i++) {
        const char *rest = line_after(line, settings[i].label);
        if (!rest || line_after(line, "Recv Post List")) continue;
        if (text_take(&rest, " : ") || text_take(&rest, ": ")) {
            read_setting(self, settings[i].group, settings[i].key, rest);
        }
    }
}

static int refuse_cycles(table *self) {
    return table_refuse(self, "these are CPU cycles, though headed usec: run again without -C");
}

/* -H and -U list each sample as "1, 0.95" under "#, usec", then print the heading again. */
static int read_samples(table *self, const text_line *line) {
    if (line_after(line, ", cycles") && self->column_count) return refuse_cycles(self);
    if (line_after(line, ", usec")) {
        self->perftest.samples = self->perftest.resumes = true;
        return 1;
    }
    if (!self->perftest.samples || line->count != self->prefix_words + 2) return 0;
    return line->words[line->count - 1][-2] == ',';
}

/* The two sides of ib_send_bw each time themselves, and name only the queue that they use. */
static void note_side(table *self) {
    const json_t *given = json_object_get(self->common, "settings");
    const bool sends = json_object_get(given, "tx_depth");
    const bool receives = json_object_get(given, "rx_depth");
    if (!text_is(self->common, "transport", "ib_send_bw")) return;
    table_set(self, "settings", "side",
              sends == receives ? json_null() : json_string(sends ? "client" : "server"));
}

static int read_heading(table *self, const text_line *line, const char *start) {
    if (self->reader == &perftest_reader && self->perftest.resumes && self->column_count) {
        self->perftest.samples = self->perftest.resumes = self->interrupted = false;
        return 1;
    }
    table_end_run(self);
    note_side(self);
    return table_heading(self, &perftest_reader, line, start,
                         is_latency(self) ? latency_columns : bandwidth_columns);
}

static int notice(table *self, const text_line *line) {
    static const char heading[] = "bytes iterations ";
    const char *rest = line_after(line, heading);
    if (rest) return read_heading(self, line, rest - strlen(heading));
    if (read_title(self, line)) return 1;
    if (self->reader != &perftest_reader || !self->common) return 0;
    if (line_after(line, "Local results:")) {
        table_leave_out(self, "--report-both repeats the total for each direction");
        return table_title(self, &perftest_reader, "--report-both", NULL);
    }
    if (!self->has_rows) read_settings(self, line);
    return read_samples(self, line);
}

/* -C leaves the heading as it is. But a cycle count, halved or not, ends in .00 or .50. */
static bool counts_cycles(const table_row *row) {
    for (column_role role = COLUMN_MIN; role <= COLUMN_MAX; role++) {
        const double twice = 2 * row->of[role].value;
        if (role != COLUMN_MEAN && !isnan(twice) && twice != (double)(int64_t)twice) return false;
    }
    return row->of[COLUMN_MIN].value >= 100;
}

static int check_latency(table *self, const table_row *row) {
    if (counts_cycles(row)) return refuse_cycles(self);
    for (column_role role = COLUMN_P50; role < COLUMN_MAX; role++) {
        const double value = row->of[role].value;
        if (value < row->of[COLUMN_MIN].value || value > row->of[COLUMN_MAX].value) {
            return table_refuse(self, "%.2f is not between t_min and t_max", value);
        }
    }
    const figure rate = row->of[COLUMN_RATE], mean = row->of[COLUMN_MEAN];
    const figure share = {.value = pattern_is(self, "read") ? 1 : 0.5};
    if (isnan(rate.value) || figures_agree(rate, mean, share, 1e6)) return 0;
    return table_refuse(self, "t_avg %.2f does not fit %.2f round trips a second under \"%.60s\"",
                        mean.value, rate.value, self->title);
}

static int convert(table *self, const table_row *row, json_t *record) {
    if (is_latency(self)) return check_latency(self, row);
    if (!row->unit) return table_refuse(self, "the table has no column \"BW average\"");
    const figure size = row->of[COLUMN_SIZE], rate = row->of[COLUMN_RATE];
    figure bandwidth = row->of[COLUMN_BANDWIDTH];
    if (text_is(json_object_get(self->common, "settings"), "side", "server")) {
        table_note(self,
                   "An ib_send_bw server times its own polling, which can overstate a short run: "
                   "prefer the client's figures.");
    }
    const double scale = row->unit->bytes_per_s / 1e6;
    if (!isnan(rate.value) && !figures_agree(size, rate, bandwidth, scale)) {
        return table_refuse(self,
                            "size x MsgRate is %.2f where BW average is %.2f (%s): was "
                            "--report_gbits given to one side only?",
                            size.value * rate.value / scale, bandwidth.value, row->unit->meaning);
    }
    if (figure_coarse(bandwidth) && size.value * rate.slack / scale < bandwidth.slack) {
        bandwidth.value = size.value * rate.value / scale;
    }
    row_put(self, record, "bytes_per_s", bandwidth.value, row->unit->bytes_per_s);
    row_name_unit(record, row->unit);
    row_put(self, record, "messages_per_s", rate.value, 1e6);
    return 0;
}

const tool_reader perftest_reader = {
    .title_example = "RDMA_Write BW Test", .notice = notice, .convert = convert, .two_sided = true};
