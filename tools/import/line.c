#include "tools/import/line.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "bench/base/json.h"
#include "bench/base/must.h"

enum { DIGITS_MAX = 15 }; /* a double holds these exactly */

bool text_take(const char **text, const char *start) {
    const size_t len = strlen(start);
    if (strncmp(*text, start, len) != 0) return false;
    *text += len;
    return true;
}

/* The length of the separator at `at`, or 0. Rendered Markdown loses '#', so it never counts. */
static size_t gap_at(const char *at) {
    /* No-break, figure and narrow spaces, and the mark at the start of a file that was appended. */
    static const char *const wide[] = {"\xc2\xa0", "\xe2\x80\x87", "\xe2\x80\xaf", "\xef\xbb\xbf"};
    if (at[0] == '\033' && at[1] == '[') {
        const size_t len = 2 + strspn(at + 2, "0123456789;?");
        return len + (at[len] != '\0');
    }
    if (at[0] == '*' && at[1] == '*') return 2; /* bold */
    if ((unsigned char)*at < 0x80) return *at <= ' ' || *at == '#' || *at == '|' || *at == '`';
    for (size_t i = 0; i < COUNT_OF(wide); i++) {
        if (strncmp(at, wide[i], strlen(wide[i])) == 0) return strlen(wide[i]);
    }
    return 0;
}

static void split(char *text, text_line *line) {
    static const char tag[] = "<stdout>:"; /* mpirun --tag-output puts no space after it */
    const char *tagged = strstr(text, tag);
    char *to = text;
    bool between = true;
    for (const char *from = tagged ? tagged + strlen(tag) : text; *from;) {
        const size_t gap = *from == '>' && !line->count ? 1 : gap_at(from);
        if (gap) {
            line->comment |= *from == '#' && !line->count;
            between = true;
            from += gap;
            continue;
        }
        if (between && line->count) *to++ = ' ';
        if (between && line->count < LINE_WORDS_MAX) line->words[line->count++] = to;
        between = false;
        *to++ = *from++;
    }
    *to = '\0';
}

bool line_next(char **rest, text_line *line) {
    if (!*rest || !**rest) return false;
    char *text = strsep(rest, "\n");
    line->text = text;
    line->count = 0;
    line->comment = false;
    line->fence = strstr(text, "```") != NULL;
    split(text, line);
    return true;
}

const char *line_after(const text_line *line, const char *phrase) {
    for (const char *at = line->text; (at = strstr(at, phrase)); at++) {
        if (at == line->text || !isalnum((unsigned char)at[-1])) return at + strlen(phrase);
    }
    return NULL;
}

size_t line_words_before(const text_line *line, const char *place) {
    size_t count = 0;
    while (count + 1 < line->count && line->words[count + 1] <= place) count++;
    return count;
}

int word_width(const char *word) {
    int len = 0;
    while (len < WORD_QUOTED_MAX && word[len] && word[len] != ' ') len++;
    return len;
}

bool word_is(const char *word, const char *text) {
    return text_take(&word, text) && (!*word || *word == ' ');
}

json_t *word_text(const char *word, const char *ends) {
    char text[WORD_QUOTED_MAX + 1];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(word, ends), word);
    return new_text(text);
}

bool word_figure(const char *word, figure *out) {
    uint64_t digits = 0, divisor = 1;
    unsigned count = 0, decimals = 0;
    char mark = '\0';
    for (; *word && *word != ' '; word++) {
        if ((*word == '.' || *word == ',') && count && !mark) {
            mark = *word;
            continue;
        }
        if (!isdigit((unsigned char)*word) || ++count > DIGITS_MAX) return false;
        digits = digits * 10 + (uint64_t)(*word - '0');
        decimals += mark != '\0';
        divisor *= mark ? 10 : 1;
    }
    /* None of the tools prints three decimals, so such a mark may be grouping thousands. */
    if (!count || (mark && (!decimals || decimals == 3))) return false;
    *out = (figure){(double)digits / (double)divisor, mark ? 0.5 / (double)divisor : 0, decimals};
    return true;
}

bool word_numeric(const char *word) {
    word += *word == '-' || *word == '+';
    return isdigit((unsigned char)*word) ||
           (word_width(word) == 3 &&
            (!strncasecmp(word, "nan", 3) || !strncasecmp(word, "inf", 3)));
}

bool figure_coarse(figure value) {
    return value.value < 19 * value.slack;
}

bool figures_agree(figure a, figure b, figure product, double scale) {
    const double margin = 1.001; /* far below the 4.9% between 10^6 and 2^20 */
    const double low = (a.value - a.slack) * (b.value - b.slack);
    const double high = (a.value + a.slack) * (b.value + b.slack);
    return low <= (product.value + product.slack) * scale * margin &&
           high * margin >= (product.value - product.slack) * scale;
}
