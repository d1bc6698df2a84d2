/* Counters: core's own, the RDMA port's, then the backend's. */
#include <limits.h>
#include <stdio.h>

#include "core/internal.h"
#include "core/units.h"

typedef enum port_sum { NO_SUM, RNR, RETRIES, SUMS } port_sum;

/* Drivers name the same events differently. `rnr` counts at the receiver that had no buffer. */
static const struct {
    const char *name;
    port_sum sum;
} port_files[] = {
    /* rxe */
    {"send_rnr_err", RNR},
    {"rcvd_rnr_err", NO_SUM},
    {"retry_rnr_exceeded_err", NO_SUM},
    {"retry_exceeded_err", NO_SUM},
    {"completer_retry_err", RETRIES},
    /* mlx5 */
    {"out_of_buffer", RNR},
    {"rnr_nak_retry_err", NO_SUM},
    {"local_ack_timeout_err", RETRIES},
    {"packet_seq_err", RETRIES},
    /* mlx4 */
    {"rq_num_rnr", RNR},
    {"sq_num_rnr", NO_SUM},
};

static bool read_port_file(const xp_ctx *ctx, const char *name, uint64_t *out) {
    char path[PATH_MAX];
    char text[XP_UNIT_TEXT_MAX];
    snprintf(path, sizeof path, "/sys/class/infiniband/%s/ports/%u/hw_counters/%s",
             ctx->rdma_device, ctx->rdma_port, name);
    FILE *const file = fopen(path, "re");
    if (!file) return false;
    const bool read = fscanf(file, "%31s", text) == 1 && xp_parse_count(text, out);
    fclose(file);
    return read;
}

static size_t port_counters(const xp_ctx *ctx, xp_counter *out) {
    static const char *const sum_names[SUMS] = {[RNR] = "rnr", [RETRIES] = "retries"};
    xp_counter sums[SUMS] = {0};
    size_t count = 0;
    if (!ctx->rdma_device[0]) {
        out[count++] = (xp_counter){sum_names[RNR], XP_COUNTER_TOTAL, 0}; /* only RDMA has any */
        return count;
    }
    for (size_t i = 0; i < sizeof port_files / sizeof *port_files; i++) {
        uint64_t value = 0;
        if (!read_port_file(ctx, port_files[i].name, &value)) continue;
        const port_sum sum = port_files[i].sum;
        out[count++] = (xp_counter){port_files[i].name, XP_COUNTER_PORT, value};
        sums[sum] = (xp_counter){sum_names[sum], XP_COUNTER_PORT, sums[sum].value + value};
    }
    for (size_t sum = 0; sum < SUMS; sum++) {
        if (sums[sum].name) out[count++] = sums[sum];
    }
    return count;
}

size_t xp_counters(xp_ctx *ctx, xp_counter *out, size_t cap) {
    const xp_totals *const totals = &ctx->totals;
    xp_counter all[XP_COUNTERS_MAX] = {
        {"sent_ring", XP_COUNTER_TOTAL, totals->sent_ring},
        {"sent_eager", XP_COUNTER_TOTAL, totals->sent_small - totals->sent_ring},
        {"sent_rendezvous", XP_COUNTER_TOTAL, totals->sent_rendezvous},
        {"sent_packs", XP_COUNTER_TOTAL, totals->sent_packs},
        {"sent_unregistered", XP_COUNTER_TOTAL, totals->sent_unregistered},
        {"received", XP_COUNTER_TOTAL, totals->received},
        {"received_early", XP_COUNTER_TOTAL, totals->received_early},
        {"credit_stalls", XP_COUNTER_TOTAL, totals->credit_stalls},
        {"sleeps", XP_COUNTER_TOTAL, totals->sleeps},
    };
    size_t count = 0;
    while (all[count].name) count++;
    count += port_counters(ctx, all + count);
    if (ctx->transport->counters) {
        count += ctx->transport->counters(ctx, all + count, XP_COUNTERS_MAX - count);
    }
    return xp_counters_copy(out, cap, all, count);
}
