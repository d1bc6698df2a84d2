/* Tells a table's rows from the text around them, and turns each into a record. */
#ifndef XPORT_TOOLS_IMPORT_ROW_H
#define XPORT_TOOLS_IMPORT_ROW_H

#include "tools/import/table.h"

/* Takes a line that no tool's reader knew. */
int row_read(table *self, const text_line *line);

/* Sets `key` to `value` x `scale`, unless the column is absent or was rounded to nothing. */
void row_put(table *self, json_t *object, const char *key, double value, double scale);

void row_name_unit(json_t *record, const byte_unit *unit);

#endif
