#include "tools/report/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bench/base/json.h"
#include "bench/base/must.h"

#define FIRST_WIDTH_MAX 18

grid grid_new(size_t labels) {
    return (grid){.labels = labels, .headers = 1, .rows = json_array()};
}

void grid_row(grid *table) {
    json_array_append_new(table->rows, json_array());
}

/* jansson gives NULL for what is not UTF-8. */
void grid_take(grid *table, json_t *text) {
    json_array_append_new(json_array_get(table->rows, json_array_size(table->rows) - 1),
                          text ? text : json_string("?"));
}

void grid_text(grid *table, const char *text) {
    grid_take(table, json_string(text));
}

void grid_titles(grid *table, const char *const *texts) {
    grid_row(table);
    while (*texts) grid_text(table, *texts++);
}

void grid_value(grid *table, const json_t *value) {
    if (!value || json_is_null(value) || json_is_string(value)) {
        grid_text(table, json_is_string(value) ? json_string_value(value) : "-");
        return;
    }
    char *text = must(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    grid_text(table, text);
    free(text);
}

json_t *figure_text(estimate figure, double unit) {
    const double value = figure.value / unit;
    if (!isfinite(value)) return json_string("-");
    const int decimals = value > 0 ? (int)fmax(0, 2 - floor(log10(value * 1.0005))) : 0;
    const double spread =
        fmax(figure.high - figure.value, figure.value - figure.low) / figure.value;
    return isfinite(spread) ? json_sprintf("%.*f ±%.0f%%", decimals, value, ceil(100 * spread))
                            : json_sprintf("%.*f", decimals, value);
}

void grid_figure(grid *table, estimate figure, double unit) {
    grid_take(table, figure_text(figure, unit));
}

static const char *cell_at(const grid *table, size_t row, size_t column) {
    const char *text = json_string_value(json_array_get(json_array_get(table->rows, row), column));
    return text ? text : "";
}

static size_t columns_in(const grid *table, size_t row) {
    return MIN(json_array_size(json_array_get(table->rows, row)), GRID_COLUMNS_MAX);
}

/* In characters, not bytes. */
static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++) width += (*text & 0xc0) != 0x80;
    return width;
}

static void print_plain_row(const grid *table, size_t row, const int *widths, FILE *out) {
    int owed = 0; /* spaces, written only if text follows */
    for (size_t column = 0; column < columns_in(table, row); column++) {
        const char *text = cell_at(table, row, column);
        const int slack = widths[column] - width_of(text);
        if (column >= table->labels) owed += slack;
        if (*text) owed -= fprintf(out, "%*s", owed, "");
        put_text(text, PLAIN, out);
        if (slack < 0) fputc('\n', out);
        if (column < table->labels) owed += slack < 0 ? widths[column] : slack;
        owed += 2;
    }
    fputc('\n', out);
}

static void print_plain(const grid *table, FILE *out) {
    int widths[GRID_COLUMNS_MAX] = {0};
    for (size_t row = 0; row < json_array_size(table->rows); row++) {
        for (size_t column = 0; column < columns_in(table, row); column++) {
            const int width = width_of(cell_at(table, row, column));
            if (column || width <= FIRST_WIDTH_MAX) widths[column] = MAX(widths[column], width);
        }
    }
    for (size_t row = 0; row < json_array_size(table->rows); row++)
        print_plain_row(table, row, widths, out);
}

static void put_heading(const grid *table, size_t column, dialect kind, FILE *out) {
    for (size_t row = 0; row < table->headers; row++) {
        const char *text = cell_at(table, row, column);
        put_text(text, kind, out);
        if (*text && row + 1 < table->headers) fputc(' ', out);
    }
}

/* A first column without a heading only indents. */
static size_t first_column(const grid *table) {
    return !*cell_at(table, table->headers - 1, 0);
}

static void print_markdown(const grid *table, FILE *out) {
    const size_t first = first_column(table);
    fputc('\n', out);
    for (size_t column = first; column < columns_in(table, 0); column++) {
        fputs("| ", out);
        put_heading(table, column, MARKDOWN, out);
        fputc(' ', out);
    }
    fputs("|\n", out);
    for (size_t column = first; column < columns_in(table, 0); column++)
        fputs(column < table->labels ? "| --- " : "| --: ", out);
    fputs("|\n", out);
    for (size_t row = table->headers; row < json_array_size(table->rows); row++) {
        for (size_t column = first; column < columns_in(table, row); column++) {
            const char *weight =
                column == first && row < table->headers + table->marked ? "**" : "";
            fprintf(out, "| %s", weight);
            put_text(cell_at(table, row, column), MARKDOWN, out);
            fprintf(out, "%s ", weight);
        }
        fputs("|\n", out);
    }
    fputc('\n', out);
}

static void print_html(const grid *table, FILE *out) {
    fputs("<div class=scroll tabindex=0><table><thead><tr>", out);
    for (size_t column = first_column(table); column < columns_in(table, 0); column++) {
        fputs(column < table->labels ? "<th class=l>" : "<th>", out);
        put_heading(table, column, XML, out);
    }
    fputs("<tbody>\n", out);
    for (size_t row = table->headers; row < json_array_size(table->rows); row++) {
        fputs(row < table->headers + table->marked ? "<tr class=differs>" : "<tr>", out);
        for (size_t column = first_column(table); column < columns_in(table, row); column++) {
            fputs(column < table->labels ? "<td class=l>" : "<td>", out);
            put_text(cell_at(table, row, column), XML, out);
        }
        fputc('\n', out);
    }
    fputs("</table></div>\n", out);
}

void grid_finish_as(grid *table, dialect kind, FILE *out) {
    static void (*const print[])(const grid *, FILE *) = {
        [PLAIN] = print_plain, [MARKDOWN] = print_markdown, [XML] = print_html};
    print[kind](table, out);
    json_decref(table->rows);
}

void grid_finish(grid *table, FILE *out) {
    grid_finish_as(table, PLAIN, out);
}
