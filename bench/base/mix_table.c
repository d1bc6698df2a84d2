/* A size,count table, as profilers and spreadsheets save it. */
#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bench/base/mix.h"
#include "bench/base/must.h"
#include "bench/base/textfile.h"
#include "core/error.h"
#include "core/units.h"

#define FILE_MIB_MAX 64
#define HEADER_WITHIN 100 /* lines */
#define CELLS_MAX 32
#define CELL_MAX 64
#define SEPARATORS ",;\t| "
#define NBSP "\xc2\xa0"

typedef enum phrase {
    SIZE_NAME,
    COUNT_NAME,
    SHARE_NAME,
    KIB_UNIT,
    MIB_UNIT,
    TOTAL,
    GROUPED,
    DECIMAL,
    PHRASES
} phrase;

static const char *const patterns[PHRASES] = {
    [SIZE_NAME] = "size|length|^#? *(len|bytes?)$",
    [COUNT_NAME] = "count|freq|calls|weight|occurrences|^#? *(n|num.*|messages|msgs)$",
    [SHARE_NAME] = "share|percent|%",
    [KIB_UNIT] = "[^a-z]ki?b",
    [MIB_UNIT] = "[^a-z]mi?b",
    [TOTAL] = "^(grand )?(totals?|sum):?$",
    [GROUPED] = "^[1-9][0-9]{0,2}((,[0-9]{3})+|([ '][0-9]{3})+|(\\.[0-9]{3}){2,})$",
    /* Not 1.234, which is a thousand and more in half the world. */
    [DECIMAL] =
        ("^([0-9]+([.,]([0-9]{1,2}|[0-9]{4,}))?|0[.,][0-9]+|[0-9]([.,][0-9]+)?e[-+]?[0-9]{1,2}) "
         "?%?$"),
};

typedef struct row {
    char cells[CELLS_MAX][CELL_MAX];
    size_t count;
    size_t filled;
} row;

typedef struct table {
    char separator;
    size_t size_at;
    size_t count_at;
    size_t width; /* of the header */
    unsigned size_shift;
} table;

static bool is(phrase kind, const char *text) {
    static regex_t compiled[PHRASES];
    static bool ready[PHRASES];
    if (!ready[kind])
        regcomp(&compiled[kind], patterns[kind], REG_EXTENDED | REG_ICASE | REG_NOSUB);
    ready[kind] = true;
    return regexec(&compiled[kind], text, 0, NULL, 0) == 0;
}

static void on_cell(void *data, size_t len, void *arg) {
    row *line = arg;
    const char *text = data;
    if (line->count == CELLS_MAX) return;
    char *cell = line->cells[line->count++];
    size_t used = 0;
    for (size_t i = 0; i < len && used < CELL_MAX - 1; i++) {
        const bool nbsp = i + 1 < len && memcmp(text + i, NBSP, 2) == 0;
        i += nbsp;
        if (used || !(nbsp || text[i] == ' ')) cell[used++] = nbsp ? ' ' : text[i];
    }
    while (used && cell[used - 1] == ' ') used--;
    cell[used] = '\0';
    line->filled += used > 0;
}

static void on_word(void *data, size_t len, void *arg) {
    if (len) on_cell(data, len, arg);
}

/* A spreadsheet's #N/A is no comment. */
static bool is_comment(const char *text) {
    return *text == '`' || (*text == '#' && !isupper((unsigned char)text[1]));
}

/* Returns the next line, or NULL. */
static const char *split(const char *text, char separator, row *out) {
    struct csv_parser parser;
    const size_t len = strcspn(text, "\n");
    void (*take)(void *, size_t, void *) = separator == ' ' ? on_word : on_cell;
    out->count = out->filled = 0;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_parse(&parser, text, len, take, NULL, out);
    csv_fini(&parser, take, NULL, out);
    csv_free(&parser);
    return text[len] ? text + len + 1 : NULL;
}

/* How many cells fit, and the last of them. Where there is one, `not_at` does not count. */
static size_t find(const row *line, phrase kind, size_t not_at, size_t *at) {
    size_t found = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (i == not_at || !is(kind, line->cells[i])) continue;
        *at = i;
        found++;
    }
    return found;
}

static bool is_header(table *self, const row *line) {
    if (find(line, SIZE_NAME, SIZE_MAX, &self->size_at) != 1) return false;
    const size_t counts = find(line, COUNT_NAME, self->size_at, &self->count_at);
    if (counts != 1 && (counts || find(line, SHARE_NAME, self->size_at, &self->count_at) != 1))
        return false;
    const char *name = line->cells[self->size_at];
    self->size_shift = is(KIB_UNIT, name) ? 10 : 20 * is(MIB_UNIT, name);
    self->width = line->count;
    return true;
}

static bool parse_number(const table *self, const char *cell, double *out) {
    char plain[CELL_MAX] = "";
    const bool grouped = is(GROUPED, cell) && !(self->separator == ';' && strchr(cell, ','));
    if (!grouped && !is(DECIMAL, cell)) return false;
    for (size_t used = 0; *cell; cell++) {
        if (!grouped || isdigit((unsigned char)*cell)) plain[used++] = *cell == ',' ? '.' : *cell;
    }
    *out = strtod(plain, NULL);
    return true;
}

static bool parse_item(const table *self, const row *line, mix_item *out) {
    if (line->count <= MAX(self->size_at, self->count_at)) return false;
    for (size_t i = self->width; i < line->count; i++) {
        if (*line->cells[i]) return false;
    }
    const char *size = line->cells[self->size_at];
    double bytes = 0;
    if (parse_number(self, size, &bytes) && !strchr(size, '%')) {
        bytes *= (double)(1U << self->size_shift);
        out->size = bytes <= (double)XP_MESSAGE_MAX ? (uint64_t)bytes : UINT64_MAX;
        if ((double)out->size != bytes) return false;
    } else if (!xp_parse_size(size, &out->size)) {
        return false;
    }
    return out->size <= XP_MESSAGE_MAX &&
           parse_number(self, line->cells[self->count_at], &out->share);
}

/* A header that has data under it, or else two bare numbers under at most a title. Returns the
 * first line to read. If `hopeful` the data need not parse, so that its first fault is named. */
static const char *find_start(table *self, const char *text, bool hopeful) {
    bool titles_only = true;
    bool headed = false;
    const char *first = NULL; /* under the latest header, with a digit */
    row line;
    mix_item item;
    for (size_t n = 0; text && n < HEADER_WITHIN; n++) {
        const char *start = text;
        text = split(text, self->separator, &line);
        if (!line.filled) continue;
        if (headed && !first && strcspn(start, "0123456789") < strcspn(start, "\n")) first = start;
        if (headed && parse_item(self, &line, &item)) return first;
        if (!headed && titles_only) {
            self->size_at = self->size_shift = 0;
            self->count_at = 1;
            self->width = 2;
            if (parse_item(self, &line, &item)) return start;
        }
        table tried = *self;
        if (is_header(&tried, &line)) {
            *self = tried;
            headed = true;
            first = NULL;
        }
        titles_only &=
            is_comment(start) || (line.filled != 2 && !isdigit((unsigned char)*line.cells[0]));
    }
    return hopeful ? first : NULL;
}

static bool is_aside(const table *self, const char *text, const row *line) {
    table again = *self; /* several contexts append their tables to one file */
    size_t unused = 0;
    return !line->filled || is_comment(text) || find(line, TOTAL, SIZE_MAX, &unused) ||
           (is_header(&again, line) && again.size_at == self->size_at &&
            again.count_at == self->count_at && again.size_shift == self->size_shift);
}

static size_t count_lines(const char *from, const char *to) {
    size_t count = 1;
    for (; from != to; from++) count += *from == '\n';
    return count;
}

static int read_rows(const table *self, const char *path, const char *text, const char *at,
                     size_mix *out, xp_error *why) {
    mix_item *items = must_calloc(count_lines(at, strchr(at, '\0')), sizeof *items);
    size_t count = 0;
    int rc = 0;
    for (const char *next = NULL; at && !rc; at = next) {
        row line;
        next = split(at, self->separator, &line);
        if (parse_item(self, &line, &items[count])) {
            count++;
        } else if (!is_aside(self, at, &line)) {
            rc = xp_error_set(why, -EINVAL,
                              "%.150s, line %zu: '%.*s' is not a size up to 2G and a count; write "
                              "them plainly, as in 4096,1250",
                              path, count_lines(text, at), (int)MIN(strcspn(at, "\n"), 60), at);
        }
    }
    if (!rc) rc = mix_settle(items, count, out, why);
    free(items);
    return rc;
}

int mix_read(const char *path, size_mix *out, xp_error *why) {
    char *text = textfile_read(path, FILE_MIB_MAX, why);
    if (!text) return -EINVAL;
    table self = {0};
    const char *start = NULL;
    for (size_t i = 0; i < 2 * strlen(SEPARATORS) && !start; i++) {
        self.separator = SEPARATORS[i % strlen(SEPARATORS)];
        start = find_start(&self, text, i >= strlen(SEPARATORS));
    }
    const int rc =
        start
            ? read_rows(&self, path, text, start, out, why)
            : xp_error_set(
                  why, -EINVAL,
                  "%.200s has no table with one column headed 'size' and one headed 'count'", path);
    free(text);
    return rc;
}
