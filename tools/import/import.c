#include "tools/import/import.h"

#include <stdlib.h>
#include <string.h>

#include "bench/base/must.h"
#include "tools/import/row.h"
#include "tools/import/series.h"

static int read_line(table *self, const text_line *line) {
    static const tool_reader *const readers[] = {&osu_reader, &perftest_reader, &imb_reader};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const int rc = readers[i]->notice(self, line);
        if (rc) return rc < 0 ? rc : 0;
    }
    return row_read(self, line);
}

static int refuse_empty(table *self) {
    if (self->left_out.code) {
        if (self->why) *self->why = self->left_out;
        return self->left_out.code;
    }
    if (*self->title) return table_refuse(self, "\"%s\" ends with no row of figures", self->title);
    self->line_number = 1;
    return table_refuse(self, "no output of OSU, perftest or IMB was found from here to the end");
}

json_t *import_text(const char *path, const char *text, xp_error *why) {
    table self = {.path = path,
                  .why = why,
                  .results = json_array(),
                  .notes = json_array(),
                  .run = json_array(),
                  .by_size = json_object()};
    char *copy = must(strdup(text)), *rest = copy;
    text_line line;
    int rc = 0;
    while (!rc && line_next(&rest, &line)) {
        self.line_number++;
        rc = read_line(&self, &line);
    }
    table_close(&self);
    series_label(self.results);
    if (!rc && !self.runs) rc = refuse_empty(&self);
    json_t *notes = json_array_size(self.notes) ? self.notes : NULL;
    json_t *document = rc ? NULL
                          : must(json_pack("{si ss sO sO*}", "format", 1, "command", "import",
                                           "results", self.results, "notes", notes));
    free(copy);
    json_decref(self.by_size);
    json_decref(self.run);
    json_decref(self.notes);
    json_decref(self.results);
    return document;
}
