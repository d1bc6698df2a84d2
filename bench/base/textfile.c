#include "bench/base/textfile.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/base/must.h"
#include "core/error.h"

#define BOM "\xef\xbb\xbf"

static void tidy(char *text) {
    const char *from = strncmp(text, BOM, strlen(BOM)) == 0 ? text + strlen(BOM) : text;
    if (from == text) from = text = strchrnul(text, '\r'); /* until then nothing moves */
    for (; *from; from++) {
        if (*from != '\r' || from[1] != '\n') *text++ = *from == '\r' ? '\n' : *from;
    }
    *text = '\0';
}

char *textfile_read(const char *path, size_t max_mib, xp_error *why) {
    const size_t max = max_mib << 20;
    struct stat facts = {0};
    FILE *file = fopen(path, "re");
    const bool large = file && fstat(fileno(file), &facts) == 0 && (size_t)facts.st_size > max;
    const size_t room =
        S_ISREG(facts.st_mode) ? (size_t)facts.st_size : max; /* a pipe has no size */
    char *text = must_calloc(file && !large ? room + 2 : 1, 1);
    const size_t len = file && !large ? fread(text, 1, room + 1, file) : 0;
    int rc = 0;
    if (!file || ferror(file)) {
        rc = xp_error_set(why, -EINVAL, "cannot read %.200s: %s", path, strerror(errno));
    } else if (large || len > max) {
        rc = xp_error_set(why, -EINVAL, "%.200s is above the limit of %zu MiB", path, max_mib);
    } else if (strlen(text) != len) {
        rc = xp_error_set(why, -EINVAL, "%.200s is not plain text: save it as UTF-8", path);
    }
    if (file) fclose(file);
    if (rc) {
        free(text);
        return NULL;
    }
    tidy(text);
    return text;
}

bool textfile_line(char *out, size_t cap, const char *format, ...) {
    char path[PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(path, sizeof path, format, args);
    va_end(args);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    const bool found = fgets(out, (int)cap, file) != NULL;
    fclose(file);
    if (found) out[strcspn(out, "\n")] = '\0';
    return found;
}
