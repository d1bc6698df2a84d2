#include "tools/report/doctor.h"

#include <errno.h>
#include <signal.h>

#include "bench/base/json.h"
#include "bench/launch/launch.h"
#include "bench/launch/limits.h"
#include "tools/analysis/checks.h"
#include "tools/analysis/document.h"
#include "tools/xport/command.h"
#include "tools/xport/reach.h"

typedef struct doctor_settings {
    uint64_t timeout;
    uint64_t json;
} doctor_settings;

static const flag doctor_flags[] = {
    {"timeout", FLAG_TIME, offsetof(doctor_settings, timeout), "30s",
     "fail if a host is silent for so long", .min = 100 * XP_MILLISECOND,
     .max = XP_SECOND * 24 * 3600},
    {"json", FLAG_SWITCH, offsetof(doctor_settings, json), "off",
     .help = "print one JSON document"},
    {0},
};

static int survey(const launcher *chosen, uint64_t timeout_ns, json_t *hosts) {
    process_allow_descriptors();
    signal(SIGPIPE, SIG_IGN);
    launch job;
    int status = STATUS_FINE;
    if (launch_survey(&job, chosen, timeout_ns, hosts) || launch_close(&job, true)) {
        json_t *failure = launch_failure(&job);
        status = complain(STATUS_FAILED, "cannot examine %s: %s", get_text(failure, "host"),
                          get_text(failure, "cause"));
        json_decref(failure);
    }
    launch_free(&job);
    return status;
}

static int report(json_t *hosts, bool as_json) {
    json_t *problems = checks_run(hosts);
    const int status = json_array_size(problems) ? STATUS_REGRESSED : STATUS_FINE;
    json_t *document = json_pack("{si ss ss sO so so}", "format", DOCUMENT_FORMAT, "version",
                                 xp_version(), "command", "doctor", "hosts", hosts, "unread",
                                 checks_unread(hosts), "problems", problems);
    if (as_json) {
        json_dumpf(document, stdout, JSON_INDENT(1));
        putchar('\n');
    } else {
        print_doctor(document, stdout);
    }
    json_decref(document);
    return status;
}

static int doctor_main(int argc, char **argv) {
    doctor_settings settings = {0};
    reach way = {0};
    command_parse(&doctor_command,
                  (const flag_group[]){{doctor_flags, &settings}, {reach_host_flags, &way}, {0}},
                  argc, argv);
    json_t *hosts = json_object();
    xp_error why;
    const int rc = reach_open(&way, settings.timeout, &why);
    int status = rc ? complain(rc == -EINVAL ? STATUS_USAGE : STATUS_FAILED, "%s", why.text)
                    : survey(way.chosen, settings.timeout, hosts);
    if (status == STATUS_FINE) status = report(hosts, settings.json);
    json_decref(hosts);
    reach_close(&way);
    return status;
}

const command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "Show each host's hardware and settings, and what is amiss. Exits with 1 if any is.",
    .run = doctor_main,
};
