#include "tools/report/grid.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "bench/base/json.h"

#define FIRST_WIDTH_MAX 18

grid grid_new(size_t labels) {
    return (grid){labels, json_array()};
}

void grid_row(grid *table) {
    json_array_append_new(table->rows, json_array());
}

static void add(grid *table, json_t *text) {
    json_array_append_new(json_array_get(table->rows, json_array_size(table->rows) - 1), text);
}

void grid_text(grid *table, const char *text) {
    add(table, new_text(text));
}

void grid_figure(grid *table, estimate figure, double unit) {
    const double value = figure.value / unit;
    const int decimals = value > 0 ? (int)fmax(0, 2 - floor(log10(value * 1.0005))) : 0;
    const double spread =
        fmax(figure.high - figure.value, figure.value - figure.low) / figure.value;
    if (!isfinite(value)) {
        grid_text(table, "-");
    } else if (isfinite(spread)) {
        add(table, json_sprintf("%.*f ±%.0f%%", decimals, value, ceil(100 * spread)));
    } else {
        add(table, json_sprintf("%.*f", decimals, value));
    }
}

/* A cell is ASCII but for one "±". */
static int width_of(const char *text) {
    return (int)strlen(text) - (strstr(text, "±") ? 1 : 0);
}

static void print_row(const grid *table, const json_t *row, const int *widths, FILE *out) {
    int owed = 0; /* spaces, written only if text follows */
    for (size_t column = 0; column < MIN(json_array_size(row), GRID_COLUMNS_MAX); column++) {
        const char *text = json_string_value(json_array_get(row, column));
        const int slack = widths[column] - width_of(text);
        if (column >= table->labels) owed += slack;
        if (*text) owed -= fprintf(out, "%*s%s", owed, "", text) - (int)strlen(text);
        if (slack < 0) fputc('\n', out);
        if (column < table->labels) owed += slack < 0 ? widths[column] : slack;
        owed += 2;
    }
    fputc('\n', out);
}

void grid_finish(grid *table, FILE *out) {
    int widths[GRID_COLUMNS_MAX] = {0};
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach(table->rows, index, row) {
        for (size_t column = 0; column < MIN(json_array_size(row), GRID_COLUMNS_MAX); column++) {
            const int width = width_of(json_string_value(json_array_get(row, column)));
            if (column || width <= FIRST_WIDTH_MAX) widths[column] = MAX(widths[column], width);
        }
    }
    json_array_foreach(table->rows, index, row) {
        print_row(table, row, widths, out);
    }
    json_decref(table->rows);
}
