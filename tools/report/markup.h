/* Text that stays text, whatever a result file holds. */
#ifndef XPORT_TOOLS_REPORT_MARKUP_H
#define XPORT_TOOLS_REPORT_MARKUP_H

#include <jansson.h>
#include <stdio.h>

/* XML serves for HTML too, in an element or a quoted attribute. */
typedef enum dialect { PLAIN, MARKDOWN, XML } dialect;

/* One line of UTF-8; NULL is empty. Control characters become '?'. */
void put_text(const char *text, dialect kind, FILE *out);

/* The same for a JSON string, which it takes. */
void put_new(json_t *text, dialect kind, FILE *out);

/* Each line of `text`, which it frees, between `before` and `after`. */
void put_lines(char *text, const char *before, const char *after, dialect kind, FILE *out);

/* What `print` writes, to be freed. */
typedef void printer(const json_t *what, FILE *out);
char *capture(printer *print, const json_t *what);

#endif
