#include "bench/launch/remote_command.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "bench/base/must.h"
#include "core/error.h"

#define HOST_MARK "{host}"
#define COMMAND_MARK "{command}"
#define BLANKS " \t\n"

/* Whether every shell reads `word` as itself. */
static bool is_plain(const char *word) {
    for (const char *at = word; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("_-+.,:/@%", *at)) return false;
    }
    return *word;
}

/* Drops the quotes of the word at `text` in place. Returns the rest, or NULL for an open quote. */
static char *cut_word(char *text) {
    char *end = text;
    char quote = '\0';
    for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
        if (*text == quote) {
            quote = '\0';
        } else if (!quote && strchr("'\"", *text)) {
            quote = *text;
        } else {
            *end++ = *text;
        }
    }
    text += strspn(text, BLANKS);
    *end = '\0';
    return quote ? NULL : text;
}

int remote_command_parse(remote_command *out, const char *text, xp_error *why) {
    *out = (remote_command){.text = must(strdup(text))};
    bool names_host = false;
    for (char *rest = out->text + strspn(text, BLANKS); *rest;) {
        if (out->count == LAUNCHER_WORDS_MAX) {
            return xp_error_set(why, -EINVAL, "--launcher has over %d words", LAUNCHER_WORDS_MAX);
        }
        const char *word = rest;
        rest = cut_word(rest);
        if (!rest) return xp_error_set(why, -EINVAL, "--launcher has a quote that is not closed");
        out->words[out->count++] = word;
        out->joins |= !strcmp(basename(word), "ssh") || !strcmp(basename(word), "rsh");
        out->embeds |= strstr(word, COMMAND_MARK) != NULL;
        out->has_script |= strstr(word, HOST_MARK) && strpbrk(word, BLANKS);
        names_host |= strstr(word, HOST_MARK) != NULL;
    }
    if (names_host) return 0;
    return xp_error_set(why, -EINVAL, "--launcher must hold {host}, as in 'ssh {host}'");
}

void remote_command_free(remote_command *how) {
    free(how->text);
}

int remote_command_check_host(const remote_command *how, const char *host, xp_error *why) {
    if (*host == '-') return xp_error_set(why, -EINVAL, "host '%s' begins with '-'", host);
    if (is_plain(host) || !(how->joins || how->embeds || how->has_script)) return 0;
    return xp_error_set(why, -EINVAL,
                        "host '%s' could reach a shell through this launcher; use only letters, "
                        "digits and _-+.:/@%%",
                        host);
}

static void put_quoted(const char *word, FILE *out) {
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'') fputs("'\\'", out);
        fputc(*word, out);
    }
    fputc('\'', out);
}

/* As one line for a shell. The caller frees it. */
static char *joined(const json_t *words) {
    char *text = NULL;
    size_t len = 0;
    FILE *out = must(open_memstream(&text, &len));
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        if (i) fputc(' ', out);
        if (is_plain(word)) {
            fputs(word, out);
        } else {
            put_quoted(word, out);
        }
    }
    fclose(out);
    return must(text);
}

/* One pass, so that a mark inside a host's name stays text. */
static json_t *filled(const char *word, const char *host, const char *line) {
    char *text = NULL;
    size_t len = 0;
    FILE *out = must(open_memstream(&text, &len));
    while (*word) {
        if (!strncmp(word, HOST_MARK, strlen(HOST_MARK))) {
            fputs(host, out);
            word += strlen(HOST_MARK);
        } else if (!strncmp(word, COMMAND_MARK, strlen(COMMAND_MARK))) {
            fputs(line, out);
            word += strlen(COMMAND_MARK);
        } else {
            fputc(*word++, out);
        }
    }
    fclose(out);
    json_t *result = json_string_nocheck(must(text));
    free(text);
    return result;
}

/* Few launchers pass their environment on, so env(1) sets it on the far side. */
static json_t *agent_words(const char *agent, json_t *env) {
    json_t *words = json_object_size(env) ? json_pack("[ss]", "env", "--") : json_array();
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(env, name, value) {
        json_array_append_new(words, json_sprintf("%s=%s", name, json_string_value(value)));
    }
    json_array_append_new(words, json_string_nocheck(agent));
    json_array_append_new(words, json_string("agent"));
    return words;
}

json_t *remote_command_for(const remote_command *how, const char *host, const char *agent,
                           json_t *env) {
    json_t *tail = agent_words(agent, env);
    char *line = joined(tail);
    json_t *words = json_array();
    for (size_t i = 0; i < how->count; i++) {
        json_array_append_new(words, filled(how->words[i], host, line));
    }
    if (!how->embeds && how->joins) json_array_append_new(words, json_string_nocheck(line));
    if (!how->embeds && !how->joins) json_array_extend(words, tail);
    free(line);
    json_decref(tail);
    return words;
}
