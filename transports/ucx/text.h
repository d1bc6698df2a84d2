/* UCX tells much of its state only by printing it. This collects and walks such text. */
#ifndef XPORT_TRANSPORTS_UCX_TEXT_H
#define XPORT_TRANSPORTS_UCX_TEXT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void ucx_printer(void *subject, FILE *stream);

/* Returns what `print` writes, for the caller to free, or NULL if memory ran out. */
static inline char *ucx_text_of(ucx_printer *print, void *subject) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL) return NULL;
    print(subject, stream);
    if (fclose(stream) == 0) return text;
    free(text);
    return NULL;
}

/* Cuts `text` up in place. */
#define UCX_EACH_TOKEN(token, text, separators)                                           \
    for (char *token##_rest = NULL, *(token) = strtok_r(text, separators, &token##_rest); \
         (token) != NULL; (token) = strtok_r(NULL, separators, &token##_rest))

#endif
