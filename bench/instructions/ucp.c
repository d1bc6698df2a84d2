/* Plain UCP at its leanest: one thread, no error handling, short active messages with no header. */
#include <err.h>
#include <ucp/api/ucp.h>

#include "bench/instructions/pair.h"

static const ucp_request_param_t plain;
static ucp_worker_h workers[2];
static ucp_ep_h endpoints[2];

static void check(ucs_status_t status, const char *what) {
    if (status != UCS_OK) errx(1, "UCX cannot %s: %s", what, ucs_status_string(status));
}

static ucs_status_t on_message(void *arg, const void *header, size_t header_len, void *data,
                               size_t len, const ucp_am_recv_param_t *param) {
    (void)arg, (void)header, (void)header_len, (void)len, (void)param;
    pair_take(data);
    return UCS_OK;
}

static void poll_end(int end) {
    ucp_worker_progress(workers[end]);
}

static void send_from(int end, const uint64_t *message) {
    const void *const request =
        ucp_am_send_nbx(endpoints[end], 0, NULL, 0, message, sizeof *message, &plain);
    check(UCS_PTR_STATUS(request), "send at once");
}

static void open_worker(ucp_context_h context, int end) {
    const ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                        .thread_mode = UCS_THREAD_MODE_SINGLE};
    const ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB,
        .cb = on_message};
    check(ucp_worker_create(context, &params, &workers[end]), "create a worker");
    check(ucp_worker_set_am_recv_handler(workers[end], &handler), "set a handler");
}

static void connect_end(int end) {
    ucp_address_t *address = NULL;
    size_t len = 0;
    check(ucp_worker_get_address(workers[!end], &address, &len), "give an address");
    const ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                    .address = address};
    check(ucp_ep_create(workers[end], &params, &endpoints[end]), "create an endpoint");
    ucp_worker_release_address(workers[!end], address);
}

static void await_wireup(int end) {
    void *const request = ucp_ep_flush_nbx(endpoints[end], &plain);
    ucs_status_t status = UCS_PTR_STATUS(request);
    for (int polls = 0; status == UCS_INPROGRESS && polls < PAIR_POLLS_MAX; polls++) {
        poll_end(polls % 2);
        pair_pause();
        status = ucp_request_check_status(request);
    }
    check(status, "connect");
    if (request) ucp_request_free(request);
}

static void open_ends(const char *spec, const char *address) {
    (void)spec, (void)address;
    const ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                 .features = UCP_FEATURE_AM};
    ucp_context_h context = NULL;
    check(ucp_init(&params, NULL, &context), "start");
    for (int end = 0; end < 2; end++) open_worker(context, end);
    for (int end = 0; end < 2; end++) connect_end(end);
    for (int end = 0; end < 2; end++) await_wireup(end);
}

const pair ucp_pair = {open_ends, send_from, poll_end, NULL};
