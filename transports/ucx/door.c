/* A door is a UCX listener that lets in the endpoint of one connection.
 *
 * A socket that a UCX listener has accepted keeps a pointer to it, and UCX's thread follows that
 * pointer when the request arrives, even if the listener is gone. So a door whose peer never came
 * stays up, refusing, until the peer does come or the worker goes. A peer that hung up has closed
 * that socket too, so its door stays only until UCX has had time to notice. */
#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <ucs/async/async_fwd.h>
#include <unistd.h>

#include "core/clock.h"
#include "transports/ucx/backend.h"

#define ABANDONED_MAX 64
#define PAUSE_MAX_S 2
#define HUNG_UP_NS (2 * XP_SECOND)

struct ucx_door {
    xp_list node; /* in its worker's list, once abandoned */
    ucp_listener_h listener;
    ucx_conn *conn; /* NULL: abandoned */
    bool used;
    uint64_t expiry_ns; /* once abandoned */
};

static void on_request(ucp_conn_request_h request, void *arg) {
    ucx_door *door = arg;
    const bool wanted = !door->used && door->conn != NULL && xp_conn_alive(&door->conn->base);
    door->used = true;
    if (wanted)
        ucx_network_admit(door->conn, request);
    else
        (void)ucp_listener_reject(door->listener, request);
}

static void destroy(ucx_door *door) {
    xp_list_remove(&door->node);
    if (door->listener != NULL) ucp_listener_destroy(door->listener);
    free(door);
}

ucs_status_t ucx_door_open(ucx_conn *conn, xp_address *address) {
    ucx_door *door = calloc(1, sizeof *door);
    if (door == NULL) return UCS_ERR_NO_MEMORY;
    xp_list_init(&door->node);
    door->conn = conn;
    const ucp_listener_params_t params = {
        .field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
        .sockaddr = {&address->any, xp_address_size(address)},
        .conn_handler = {on_request, door}};
    ucp_listener_attr_t attr = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
    (void)ucx_log_take();
    ucs_status_t status = ucp_listener_create(conn->worker->handle, &params, &door->listener);
    if (status == UCS_OK) status = ucp_listener_query(door->listener, &attr);
    if (status != UCS_OK) {
        destroy(door);
        return status;
    }
    address->storage = attr.sockaddr;
    conn->door = door;
    return UCS_OK;
}

void ucx_doors_sweep(ucx_worker *worker) {
    if (xp_list_empty(&worker->doors)) return;
    const uint64_t now = xp_clock_ns(CLOCK_MONOTONIC);
    size_t count = 0;
    XP_LIST_EACH(node, &worker->doors) {
        ucx_door *door = XP_CONTAINER(node, ucx_door, node);
        if (door->used || now >= door->expiry_ns)
            destroy(door);
        else
            count++;
    }
    if (count > ABANDONED_MAX) destroy(XP_CONTAINER(worker->doors.next, ucx_door, node));
}

void ucx_door_leave(ucx_conn *conn) {
    if (conn->door == NULL) return;
    const bool hung_up = conn->base.cause.code == -ECONNRESET;
    conn->door->expiry_ns = hung_up ? xp_clock_ns(CLOCK_MONOTONIC) + HUNG_UP_NS : UINT64_MAX;
    conn->door->conn = NULL;
    xp_list_append(&conn->worker->doors, &conn->door->node);
    conn->door = NULL;
    ucx_doors_sweep(conn->worker);
}

typedef struct pause_point {
    sem_t reached;
    sem_t over;
} pause_point;

static void wait_for(sem_t *event) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += PAUSE_MAX_S;
    while (sem_timedwait(event, &until) != 0 && errno == EINTR) continue;
}

/* Runs on UCX's thread. */
static void on_pause(int fd, ucs_event_set_types_t events, void *arg) {
    (void)events;
    pause_point *point = arg;
    eventfd_t count = 0;
    if (eventfd_read(fd, &count) != 0) return;
    sem_post(&point->reached);
    wait_for(&point->over);
}

/* Destroying the worker closes the accepted sockets. Until it has, UCX's thread is kept busy. */
void ucx_doors_destroy_with_worker(ucx_worker *worker) {
    pause_point point;
    sem_init(&point.reached, 0, 0);
    sem_init(&point.over, 0, 0);
    const int fd = xp_list_empty(&worker->doors) ? -1 : eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
    const bool pausing = fd >= 0 && ucs_async_set_event_handler(UCS_ASYNC_MODE_THREAD_SPINLOCK, fd,
                                                                UCS_EVENT_SET_EVREAD, on_pause,
                                                                &point, NULL) == UCS_OK;
    if (pausing) {
        wait_for(&point.reached);
        (void)ucp_worker_progress(worker->handle); /* refuses the requests that are queued */
    }
    XP_LIST_EACH(node, &worker->doors) destroy(XP_CONTAINER(node, ucx_door, node));
    ucp_worker_destroy(worker->handle);
    sem_post(&point.over);
    if (pausing) (void)ucs_async_remove_handler(fd, 1);
    if (fd >= 0) close(fd);
    sem_destroy(&point.reached);
    sem_destroy(&point.over);
}
