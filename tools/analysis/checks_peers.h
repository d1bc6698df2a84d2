/* How a host compares with the others. */
#ifndef XPORT_TOOLS_ANALYSIS_CHECKS_PEERS_H
#define XPORT_TOOLS_ANALYSIS_CHECKS_PEERS_H

#include <jansson.h>

typedef enum trait_kind { TRAIT_MTU, TRAIT_OTHER } trait_kind;

/* A new object. For each host that departs from the commonest value of some trait, a sentence that
 * says how. In a tie, the earlier host sets the norm. */
json_t *peers_departures(json_t *hosts, trait_kind kind);

#endif
