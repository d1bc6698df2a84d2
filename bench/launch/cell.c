#include "bench/launch/cell.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "bench/agent/driver.h"
#include "core/error.h"

int cell_check(const cell *what, xp_error *why) {
    for (const char *at = what->spec; *at; at++) {
        if (!isprint((unsigned char)*at)) {
            return xp_error_set(why, -EINVAL, "a spec is BACKEND[:key=value,...], in plain ASCII");
        }
    }
    if (what->params.ranks > what->traffic->ranks_max) {
        return xp_error_set(why, -EINVAL, "%s takes at most %" PRIu32 " ranks", what->traffic->name,
                            what->traffic->ranks_max);
    }
    if (!what->traffic->streams && (what->params.batch != 1 || what->params.window != FLAG_AUTO)) {
        return xp_error_set(why, -EINVAL, "%s has no use for --batch or --window",
                            what->traffic->name);
    }
    if (!what->traffic->usual.burst && what->params.burst != FLAG_AUTO) {
        return xp_error_set(why, -EINVAL, "%s has no use for --burst", what->traffic->name);
    }
    if (!what->traffic->picks_senders && what->params.senders != FLAG_AUTO) {
        return xp_error_set(why, -EINVAL, "%s has no use for --senders", what->traffic->name);
    }
    if (what->mix && (!what->traffic->mixes || driver_for(what->spec) == &floor_driver)) {
        return xp_error_set(why, -EINVAL, "%s on %s cannot run a mix of sizes", what->traffic->name,
                            what->spec);
    }
    return driver_for(what->spec)->check(what->spec, what->traffic, &what->params, why);
}

bool cells_share_launch(const cell *a, const cell *b) {
    return a->row == b->row && a->traffic->linked == b->traffic->linked &&
           params_share_launch(&a->params, &b->params);
}
