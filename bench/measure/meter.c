#include "bench/measure/meter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/base/json.h"
#include "bench/base/textfile.h"

/* How long this thread has been ready to run but without a core. NaN if the kernel does not say. */
static double queued_ns(void) {
    char line[96];
    const bool known = textfile_line(line, sizeof line, "/proc/thread-self/schedstat");
    const char *second = known ? strchr(line, ' ') : NULL;
    return second ? strtod(second, NULL) : (double)NAN;
}

void meter_reset(meter *gauge, uint64_t duration_ns, bool timed) {
    json_decref(gauge->detail);
    memset(gauge, 0, sizeof *gauge);
    gauge->duration_ns = duration_ns;
    gauge->trips_min = timed ? histogram_samples_needed(0.5) : 1;
    gauge->reset_ns = clock_now();
    gauge->queued_ns = queued_ns();
}

void meter_start(meter *gauge) {
    gauge->cpu_ns = xp_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    gauge->start_ns = clock_now();
    gauge->deadline_ns = gauge->start_ns + gauge->duration_ns;
}

void meter_stop(meter *gauge) {
    gauge->elapsed_ns = clock_now() - gauge->start_ns;
    gauge->cpu_ns = xp_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - gauge->cpu_ns;
}

json_t *meter_save(const meter *gauge) {
    json_t *saved = json_pack("{so so so so sO*}", "messages", new_count(gauge->messages), "bytes",
                              new_count(gauge->bytes), "elapsed_ns", new_count(gauge->elapsed_ns),
                              "cpu_ns", new_count(gauge->cpu_ns), "detail", gauge->detail);
    const double queued = queued_ns() - gauge->queued_ns;
    json_object_set_new(saved, "run_queue_share",
                        new_real(queued / (double)(clock_now() - gauge->reset_ns)));
    if (gauge->flows) {
        json_object_set_new(saved, "flows", new_count(gauge->flows));
        json_object_set_new(saved, "flow_squares", new_real(gauge->flow_squares));
    }
    return saved;
}
