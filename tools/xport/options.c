#include <stdio.h>
#include <string.h>

#include "tools/xport/command.h"

typedef struct options_flags {
    uint64_t markdown;
} options_flags;

static const flag flags[] = {
    {"markdown", FLAG_SWITCH, offsetof(options_flags, markdown), "off",
     .help = "print the reference page, docs/options.md"},
    {0},
};

static void print_plain(void *arg, const xp_option_info *option) {
    (void)arg;
    printf("  %s=%s  (%s)\n      %s\n", option->name, option->initial, option->form, option->help);
}

static void print_cell(const char *text) {
    fputs("| ", stdout);
    for (; *text; text++) printf("%s%c", strchr("|*<", *text) ? "\\" : "", *text);
    putchar(' ');
}

static void print_markdown(void *arg, const xp_option_info *option) {
    (void)arg;
    printf("| `%s` ", option->name);
    print_cell(option->initial);
    print_cell(option->form);
    print_cell(option->help);
    puts("|");
}

/* NULL: the keys that all backends share. */
static void print_backend(const char *backend, bool markdown) {
    const char *title = backend ? backend : "Every backend";
    if (markdown) {
        printf("\n## %s\n\n| key | default | values | meaning |\n|---|---|---|---|\n", title);
    } else {
        printf("\n%s\n", title);
    }
    xp_options(backend, markdown ? print_markdown : print_plain, NULL, NULL);
}

static void skip(void *arg, const xp_option_info *option) {
    (void)arg, (void)option;
}

static int options_main(int argc, char **argv) {
    options_flags given = {0};
    const flag_group groups[] = {{flags, &given}, {0}};
    const text_list backend = command_parse(&options_command, groups, argc, argv);
    xp_error why;
    if (backend.count && xp_options(backend.items[0], skip, NULL, &why)) {
        return complain(STATUS_USAGE, "%s", why.text);
    }
    if (given.markdown) puts("# Options\n\n<!-- Written by `xport options --markdown`. -->\n");
    puts("A spec is `BACKEND[:key=value,...]`, the same in `-t`, `$XPORT` and `xp_open`.");
    print_backend(NULL, given.markdown);
    if (backend.count) print_backend(backend.items[0], given.markdown);
    for (size_t i = 0; !backend.count && xp_backend_name(i); i++) {
        print_backend(xp_backend_name(i), given.markdown);
    }
    return STATUS_FINE;
}

const command options_command = {
    .name = "options",
    .operands = "[BACKEND] ",
    .operands_max = 1,
    .summary = "List the keys that a spec takes.",
    .run = options_main,
};
