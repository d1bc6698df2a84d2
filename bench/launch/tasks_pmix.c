/* libpmix is loaded only here, so that agents start without it and a machine need not have it. */
#include <errno.h>

#include "bench/launch/tasks.h"
#include "core/error.h"

#ifndef XP_SYSTEM_PMIX

int tasks_meet_pmix(task_set *out, xp_error *why) {
    (void)out;
    return xp_error_set(why, -ENOTSUP,
                        "this xport was built without PMIx, which mpirun and srun need; install "
                        "libpmix-dev and build again, or run one task with --hosts");
}

#else

#include <dlfcn.h>
#include <pmix.h>
#include <stdio.h>

#include "bench/base/must.h"
#include "bench/base/params.h"

#define LIBRARY "libpmix.so.2"
#define PASS_KEY "xport.gate"
#define MEETING_SECONDS 60

/* PMIx's helper macros call into the library, so structures are filled and freed by hand. */
typedef struct client {
    __typeof__(PMIx_Init) *init;
    __typeof__(PMIx_Finalize) *finalize;
    __typeof__(PMIx_Put) *put;
    __typeof__(PMIx_Commit) *commit;
    __typeof__(PMIx_Fence) *fence;
    __typeof__(PMIx_Get) *get;
    __typeof__(PMIx_Error_string) *error_string;
    pmix_proc_t self;
} client;

static int load(client *pmix, xp_error *why) {
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL); /* its own plugins need its symbols */
    if (!library) {
        return xp_error_set(why, -ENOTSUP, "mpirun and srun need PMIx; install libpmix2 (%s)",
                            dlerror());
    }
    /* Every libpmix.so.2 has these. */
    pmix->init = must(dlsym(library, "PMIx_Init"));
    pmix->finalize = must(dlsym(library, "PMIx_Finalize"));
    pmix->put = must(dlsym(library, "PMIx_Put"));
    pmix->commit = must(dlsym(library, "PMIx_Commit"));
    pmix->fence = must(dlsym(library, "PMIx_Fence"));
    pmix->get = must(dlsym(library, "PMIx_Get"));
    pmix->error_string = must(dlsym(library, "PMIx_Error_string"));
    return 0;
}

static int check(const client *pmix, pmix_status_t status, const char *doing, xp_error *why) {
    if (status == PMIX_SUCCESS) return 0;
    return xp_error_set(why, -EIO, "PMIx cannot %s: %s", doing, pmix->error_string(status));
}

static int get(const client *pmix, pmix_rank_t rank, const char *key, pmix_data_type_t type,
               pmix_value_t *out, xp_error *why) {
    pmix_proc_t owner = pmix->self;
    owner.rank = rank;
    pmix_value_t *value = NULL;
    pmix_status_t status = pmix->get(&owner, key, NULL, 0, &value);
    if (status == PMIX_SUCCESS) {
        *out = *value;
        free(value);
        if (out->type != type) status = PMIX_ERR_TYPE_MISMATCH;
    }
    if (status == PMIX_SUCCESS) return 0;
    return xp_error_set(why, -EIO, "PMIx cannot get %s: %s", key, pmix->error_string(status));
}

/* As text: the token, and straight after it the place. */
static int publish(const client *pmix, const gate_pass *pass, xp_error *why) {
    char text[sizeof *pass];
    snprintf(text, sizeof text, "%s%s", pass->token, pass->place);
    pmix_value_t value = {.type = PMIX_STRING, .data.string = text};
    return check(pmix, pmix->put(PMIX_GLOBAL, PASS_KEY, &value), "publish an address", why);
}

static int look_up(const client *pmix, pmix_rank_t rank, gate_pass *out, xp_error *why) {
    pmix_value_t value = {0};
    const int rc = get(pmix, rank, PASS_KEY, PMIX_STRING, &value, why);
    if (rc) return rc;
    const char *text = value.data.string;
    snprintf(out->token, sizeof out->token, "%s", text);
    snprintf(out->place, sizeof out->place, "%s", text + strlen(out->token));
    free(value.data.string);
    return 0;
}

static int exchange(const client *pmix, xp_error *why) {
    const pmix_info_t settings[] = {
        {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}},
        {.key = PMIX_TIMEOUT, .value = {.type = PMIX_INT, .data.integer = MEETING_SECONDS}},
    };
    pmix_status_t status = pmix->commit();
    if (status == PMIX_SUCCESS) status = pmix->fence(NULL, 0, settings, COUNT_OF(settings));
    return check(pmix, status, "gather the tasks", why);
}

static int meet(const client *pmix, task_set *out, xp_error *why) {
    pmix_value_t all = {0};
    pmix_value_t here = {0};
    int rc = get(pmix, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32, &all, why);
    if (!rc) rc = get(pmix, PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE, PMIX_UINT32, &here, why);
    if (rc) return rc;
    out->index = pmix->self.rank;
    out->count = all.data.uint32;
    if (out->count > RANKS_MAX) {
        return xp_error_set(why, -ENOTSUP, "%u tasks are too many: the limit is %d", out->count,
                            RANKS_MAX);
    }
    if (out->index) {
        const char *place = here.data.uint32 == out->count ? "127.0.0.1:0" : "0.0.0.0:0";
        rc = gate_open(&out->door, GATE_TASK, place, why);
        if (!rc) rc = publish(pmix, &out->door.pass, why);
    }
    if (!rc) rc = exchange(pmix, why);
    if (rc || out->index) return rc;
    out->passes = must_calloc(out->count - 1, sizeof *out->passes);
    for (uint32_t task = 1; task < out->count && !rc; task++) {
        rc = look_up(pmix, task, &out->passes[task - 1], why);
    }
    return rc;
}

int tasks_meet_pmix(task_set *out, xp_error *why) {
    client pmix = {0};
    int rc = load(&pmix, why);
    if (!rc) rc = check(&pmix, pmix.init(&pmix.self, NULL, 0), "reach the launcher", why);
    if (rc) return rc;
    rc = meet(&pmix, out, why);
    pmix.finalize(NULL, 0);
    return rc;
}

#endif
