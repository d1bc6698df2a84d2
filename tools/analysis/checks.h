/* What is amiss in the "hosts" of a result document. docs/doctor.md lists the checks. */
#ifndef XPORT_TOOLS_ANALYSIS_CHECKS_H
#define XPORT_TOOLS_ANALYSIS_CHECKS_H

#include <jansson.h>

/* A new array of {"check", "host", "port", "evidence", "remedy"}. A null value fires nothing. */
json_t *checks_run(json_t *hosts);

/* A new array of {"host", "port", "key", "why"}: what a check needed, and could not be read. */
json_t *checks_unread(json_t *hosts);

#endif
