#include "tools/report/markup.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/must.h"

void put_text(const char *text, dialect kind, FILE *out) {
    static const char *const special[] = {
        [PLAIN] = "", [MARKDOWN] = "\\`*_[]<>|~&#$@:", [XML] = "<>&\"'"};
    for (const unsigned char *at = (const unsigned char *)text; at && *at; at++) {
        const bool wide_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (*at < ' ' || *at == 0x7f || wide_control) {
            fputc('?', out);
            at += wide_control;
        } else if (!strchr(special[kind], *at) || (at[0] == ':' && at[1] == ' ')) {
            fputc(*at, out);
        } else {
            fprintf(out, kind == XML ? "&#%d;" : "\\%c", *at);
        }
    }
}

void put_new(json_t *text, dialect kind, FILE *out) {
    put_text(json_string_value(text), kind, out);
    json_decref(text);
}

void put_lines(char *text, const char *before, const char *after, dialect kind, FILE *out) {
    for (char *rest = text; rest && *rest;) {
        fputs(before, out);
        put_text(strsep(&rest, "\n"), kind, out);
        fputs(after, out);
    }
    free(text);
}

char *capture(printer *print, const json_t *what) {
    char *text = NULL;
    size_t length = 0;
    FILE *memory = must(open_memstream(&text, &length));
    print(what, memory);
    return must(fclose(memory) ? NULL : text);
}
