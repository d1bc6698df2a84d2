/* manual HEADER <TEMPLATE: copies the template, and replaces each line "@PART" with that part. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/manual/manual.h"
#include "tools/xport/command.h"

void roff_line(const char *format, ...) {
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",  ['\n'] = "\n\\&",
    };
    char *text = NULL;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0) abort();
    va_end(args);
    fputs("\\&", stdout);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < COUNT_OF(escapes) && escapes[*c]) {
            fputs(escapes[*c], stdout);
        } else {
            putchar(*c);
        }
    }
    putchar('\n');
    free(text);
}

static void print_part(const char *line, FILE *header) {
    rewind(header);
    if (!strcmp(line, "@version\n")) {
        printf(".ds Version %s\n", XP_VERSION);
    } else if (!strcmp(line, "@commands\n")) {
        print_commands();
    } else if (!strcmp(line, "@shared_flags\n")) {
        print_shared_flags();
    } else if (!strcmp(line, "@keys\n")) {
        print_keys();
    } else if (!strcmp(line, "@function_names\n")) {
        print_function_names(header);
    } else if (!strcmp(line, "@declarations\n")) {
        print_declarations(header);
    } else {
        exit(complain(STATUS_USAGE, "a man page has no part %s", line));
    }
}

int main(int argc, char **argv) {
    FILE *header = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!header) return complain(STATUS_USAGE, "usage: manual HEADER <TEMPLATE");
    char *line = NULL;
    for (size_t cap = 0; getline(&line, &cap, stdin) > 0;) {
        if (*line == '@') {
            print_part(line, header);
        } else {
            fputs(line, stdout);
        }
    }
    free(line);
    fclose(header);
    return command_finish(STATUS_FINE);
}
