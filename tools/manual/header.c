/* The API, read from xport.h. It relies on the header's layout: a comment that starts a line
 * describes the declarations below it, up to a blank line. */
#include <stdbool.h>
#include <string.h>

#include "tools/manual/manual.h"

#define LINE_CAP 256
#define PROSE_CAP 4096

static bool starts(const char *line, const char *prefix) {
    return strncmp(line, prefix, strlen(prefix)) == 0;
}

static bool read_line(FILE *header, char line[LINE_CAP]) {
    if (!fgets(line, LINE_CAP, header)) return false;
    line[strcspn(line, "\n")] = '\0';
    return true;
}

void print_function_names(FILE *header) {
    fputs("xport", stdout);
    for (char line[LINE_CAP]; read_line(header, line);) {
        const char *end = strchr(line, '(');
        if (!end || strchr(" /#", *line) || starts(line, "typedef")) continue;
        const char *name = end;
        while (name > line && !strchr(" *", name[-1])) name--;
        printf(", %.*s", (int)(end - name), name);
    }
    putchar('\n');
}

/* Adds the comment that `line` starts to `prose`. */
static void read_comment(FILE *header, char line[LINE_CAP], char prose[PROSE_CAP]) {
    for (bool last = false; !last;) {
        char *end = strstr(line, " */");
        if (end) *end = '\0';
        const size_t used = strlen(prose);
        snprintf(prose + used, PROSE_CAP - used, "%s%s", used ? " " : "",
                 line + strspn(line, "/* "));
        last = end || !read_line(header, line);
    }
}

static void print_prose(char prose[PROSE_CAP]) {
    if (*prose) {
        puts(".RS 4");
        roff_line("%s", prose);
        puts(".RE");
    }
    *prose = '\0';
}

/* A comment after code goes on a line below it, and parameters may wrap, so that both fit. */
static void print_code(const char *line) {
    const char *comment = strstr(line, "/* ");
    int len = (int)(comment ? (size_t)(comment - line) : strlen(line));
    while (len && line[len - 1] == ' ') len--;
    printf(".in +8n\n.ti -8n\n.B\n");
    roff_line("%.*s", len, line);
    if (comment) {
        puts(".br");
        roff_line("%.*s", (int)(strlen(comment) - strlen("/*  */")), comment + strlen("/* "));
    }
    puts(".in");
}

void print_declarations(FILE *header) {
    char line[LINE_CAP];
    char prose[PROSE_CAP] = "";
    if (read_line(header, line)) read_comment(header, line, prose);
    roff_line("%s", prose);
    *prose = '\0';
    while (read_line(header, line) && !strstr(line, "visibility push")) continue;
    for (bool fresh = true; read_line(header, line) && !strstr(line, "visibility pop");) {
        if (starts(line, "/* ---- ")) {
            const char *title = line + strlen("/* ---- ");
            printf(".SS %.*s\n", (int)(strlen(title) - strlen(" ---- */")), title);
        } else if (starts(line, "/*")) {
            read_comment(header, line, prose);
        } else if (*line) {
            if (fresh) puts(".PP");
            fresh = false;
            print_code(line);
        } else {
            print_prose(prose);
            fresh = true;
        }
    }
}
