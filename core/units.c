#include "core/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/clock.h"

typedef struct suffix {
    const char *text;
    uint64_t scale;
} suffix;

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* Each table lists the suffixes that are written first, largest first, down to scale 1. */
static const suffix no_suffix[] = {{"", 1}, {NULL, 0}};
static const suffix size_suffixes[] = {{"G", GIB},   {"M", MIB},  {"k", KIB},   {"", 1},
                                       {"b", 1},     {"kb", KIB}, {"kib", KIB}, {"mb", MIB},
                                       {"mib", MIB}, {"gb", GIB}, {"gib", GIB}, {NULL, 0}};
static const suffix time_suffixes[] = {{"s", XP_SECOND},
                                       {"ms", 1000000},
                                       {"us", 1000},
                                       {"ns", 1},
                                       {"\xc2\xb5s", 1000},
                                       {"sec", XP_SECOND},
                                       {"min", 60 * XP_SECOND},
                                       {"h", 3600 * XP_SECOND},
                                       {NULL, 0}};

/* Integer arithmetic keeps this exact, and free of the application's locale. */
static bool parse_scaled(const char *text, const suffix *suffixes, uint64_t *out) {
    uint64_t digits = 0;
    uint64_t divisor = 1;
    bool point = false;
    if (!isdigit((unsigned char)text[*text == '.'])) return false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !point); text++) {
        if (*text == '.') {
            point = true;
        } else if (__builtin_mul_overflow(digits, 10, &digits) ||
                   __builtin_add_overflow(digits, *text - '0', &digits) ||
                   (point && __builtin_mul_overflow(divisor, 10, &divisor))) {
            return false;
        }
    }
    if (*text == ' ') text++;
    while (suffixes->text && strcasecmp(suffixes->text, text) != 0) suffixes++;
    if (!suffixes->text || (point && suffixes->scale == 1)) return false;
    if (__builtin_mul_overflow(digits, suffixes->scale, &digits) || digits % divisor) return false;
    *out = digits / divisor;
    return true;
}

static const char *format_scaled(uint64_t value, const suffix *suffixes, char *out) {
    while (suffixes->scale > 1 && (value == 0 || value % suffixes->scale)) suffixes++;
    snprintf(out, XP_UNIT_TEXT_MAX, "%" PRIu64 "%s", value / suffixes->scale,
             value ? suffixes->text : "");
    return out;
}

bool xp_parse_count(const char *text, uint64_t *out) {
    return parse_scaled(text, no_suffix, out);
}

bool xp_parse_size(const char *text, uint64_t *out) {
    return parse_scaled(text, size_suffixes, out);
}

bool xp_parse_time(const char *text, uint64_t *out_ns) {
    return parse_scaled(text, strcmp(text, "0") == 0 ? no_suffix : time_suffixes, out_ns);
}

bool xp_parse_switch(const char *text, bool *out) {
    static const char *const words[] = {"off",  "on", "0",   "1", "false",
                                        "true", "no", "yes", "n", "y"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *out = i % 2;
        return true;
    }
    return false;
}

const char *xp_format_size(uint64_t bytes, char out[XP_UNIT_TEXT_MAX]) {
    return format_scaled(bytes, size_suffixes, out);
}

const char *xp_format_time(uint64_t ns, char out[XP_UNIT_TEXT_MAX]) {
    return format_scaled(ns, time_suffixes, out);
}

size_t xp_edit_distance(const char *a, const char *b) {
    enum { WORD_MAX = 64 };
    const size_t a_len = strnlen(a, WORD_MAX);
    const size_t b_len = strnlen(b, WORD_MAX);
    size_t row[WORD_MAX + 1] = {0};
    for (size_t j = 0; j <= b_len; j++) row[j] = j;
    for (size_t i = 0; i < a_len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_len; j++) {
            const size_t replace = diagonal + (strncasecmp(a + i, b + j, 1) != 0);
            const size_t skip = 1 + (row[j] < row[j + 1] ? row[j] : row[j + 1]);
            diagonal = row[j + 1];
            row[j + 1] = replace < skip ? replace : skip;
        }
    }
    return row[b_len];
}
