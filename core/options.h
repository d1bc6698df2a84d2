/* Option tables. One row drives parsing, help and the settings that are reported. */
#ifndef XPORT_CORE_OPTIONS_H
#define XPORT_CORE_OPTIONS_H

#include <stdbool.h>

#include "core/xport.h"

typedef enum xp_option_type {
    XP_OPTION_COUNT,
    XP_OPTION_SIZE,   /* bytes */
    XP_OPTION_TIME,   /* nanoseconds */
    XP_OPTION_SWITCH, /* 0 or 1 */
    XP_OPTION_CHOICE, /* an index into `choices` */
} xp_option_type;

/* The value of an option whose default is "auto", until its owner settles it. */
#define XP_AUTO UINT64_MAX

typedef struct xp_option {
    const char *name; /* NULL ends a table */
    xp_option_type type;
    size_t offset; /* of a uint64_t in the table's settings struct */
    uint64_t min;
    uint64_t max;
    const char *initial;
    const char *help;
    const char *const *choices; /* ends with NULL */
} xp_option;

/* The settings that all backends share. */
typedef struct xp_common_settings {
    uint64_t eager_max;
    uint64_t pack;
    uint64_t credits;
    uint64_t offers;
    uint64_t timeout;
} xp_common_settings;

/* A key that no table knows, for a backend that hands such keys on. */
typedef struct xp_foreign_setting {
    const char *key;
    const char *value;   /* may hold commas: "tls=rc,sm" */
    const char *nearest; /* the key in the tables that is most like it */
} xp_foreign_setting;

#define XP_SPEC_MAX 4096
#define XP_OWN_SETTINGS_MAX 32
#define XP_FOREIGN_MAX 64

typedef struct xp_spec xp_spec;
struct xp_transport;

/* What is known of a backend without loading it. */
typedef struct xp_backend {
    const char *name;
    const xp_option *options;
    const char *foreign_help; /* not NULL: unknown keys are handed on, and this says where */
    /* Optional: refuses settings that contradict each other. */
    int (*check)(const xp_spec *spec, xp_error *why);
    const struct xp_transport *linked; /* NULL: the plugin libxport-NAME.so */
    const char *needs;                 /* the system library that the plugin needs, in words */
} xp_backend;

/* Defined in transports/; ends with NULL. */
extern const xp_backend *const xp_backends[];

struct xp_spec {
    const xp_backend *backend;
    xp_common_settings common;
    uint64_t own[XP_OWN_SETTINGS_MAX]; /* the backend's settings struct, all uint64_t */
    xp_foreign_setting foreign[XP_FOREIGN_MAX];
    size_t foreign_count;
    char text[XP_SPEC_MAX]; /* `foreign` points into it */
};

int xp_spec_parse(const char *text, xp_spec *out, xp_error *why);
void xp_spec_visit(const xp_spec *spec, xp_setting_visitor *visit, void *arg);

#endif
