/* Pasted text as lines of words, and words as numbers. */
#ifndef XPORT_TOOLS_IMPORT_LINE_H
#define XPORT_TOOLS_IMPORT_LINE_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

enum { LINE_WORDS_MAX = 48, WORD_QUOTED_MAX = 60 };

typedef struct text_line {
    const char *text; /* one space between words; no '#', quoting, colour or Markdown */
    const char *words[LINE_WORDS_MAX]; /* into `text`, so each ends at a space or at the end */
    size_t count;
    bool comment; /* it began with '#' */
    bool fence;   /* it held a Markdown fence */
} text_line;

/* Tidies the line at `*rest` in place, and moves `*rest` past it. False at the end of the text. */
bool line_next(char **rest, text_line *line);

/* What follows the first `phrase` that begins a word, or NULL. */
const char *line_after(const text_line *line, const char *phrase);

/* How many words end before `place`, which points into the line. */
size_t line_words_before(const text_line *line, const char *place);

/* Moves `*text` past `start`, if it begins so. */
bool text_take(const char **text, const char *start);

/* For "%.*s": the word's length, up to WORD_QUOTED_MAX. */
int word_width(const char *word);
bool word_is(const char *word, const char *text);
/* A new string of the word, up to any of `ends`. */
json_t *word_text(const char *word, const char *ends);

/* A printed number. The true value is within `slack` of it. */
typedef struct figure {
    double value, slack;
    unsigned decimals;
} figure;

/* Digits, with at most one decimal mark. False for all else, such as "1,024", "-1" and "nan". */
bool word_figure(const char *word, figure *out);

/* Whether it is meant as a number, readable or not. */
bool word_numeric(const char *word);

/* Whether rounding left it one digit at most, as in 0.01: another column may then know better. */
bool figure_coarse(figure value);

/* Whether a x b can be `product` x `scale`, given how the three were rounded. */
bool figures_agree(figure a, figure b, figure product, double scale);

#endif
