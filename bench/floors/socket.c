#include "bench/floors/socket.h"

#include <endian.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define CALLERS_MAX 64

static int open_socket(const xp_address *address) {
    const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (xp_address_is_loopback(address))
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
    return fd;
}

static int give_up(int fd, const char *action, const xp_address *address, xp_error *why) {
    char text[XP_ADDRESS_MAX];
    const int code = errno;
    xp_address_format(address, text);
    if (fd >= 0) close(fd);
    errno = code;
    return xp_error_errno(why, "cannot %s %s", action, text);
}

int floor_listen(xp_address *address, xp_error *why) {
    socklen_t size = xp_address_size(address);
    const int fd = open_socket(address);
    if (fd < 0 || bind(fd, &address->any, size) || listen(fd, CALLERS_MAX) ||
        getsockname(fd, &address->any, &size)) {
        return give_up(fd, "listen on", address, why);
    }
    return fd;
}

static bool knows(int fd, uint64_t nonce) {
    uint64_t said = 0;
    return recv(fd, &said, sizeof said, MSG_DONTWAIT) == sizeof said && le64toh(said) == nonce;
}

/* The oldest silent caller makes room for a new one. The coordinator's timeout bounds the wait. */
int floor_accept(int listener, uint64_t nonce, xp_error *why) {
    struct pollfd watched[1 + CALLERS_MAX];
    for (size_t i = 0; i <= CALLERS_MAX; i++)
        watched[i] = (struct pollfd){i ? -1 : listener, POLLIN, 0};
    int taken = -1;
    for (size_t calls = 0; taken < 0 && poll(watched, 1 + CALLERS_MAX, -1) >= 0;) {
        for (struct pollfd *caller = watched + 1; caller <= watched + CALLERS_MAX; caller++) {
            if (!caller->revents) continue;
            if (taken < 0 && knows(caller->fd, nonce)) {
                taken = caller->fd;
            } else {
                close(caller->fd);
            }
            caller->fd = -1;
        }
        if (!watched[0].revents) continue;
        struct pollfd *slot = &watched[1 + calls++ % CALLERS_MAX];
        if (slot->fd >= 0) close(slot->fd);
        slot->fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (slot->fd < 0 && errno != ECONNABORTED) break;
    }
    if (taken < 0) taken = xp_error_errno(why, "cannot accept the other rank");
    for (size_t i = 1; i <= CALLERS_MAX; i++) {
        if (watched[i].fd >= 0) close(watched[i].fd);
    }
    return taken;
}

int floor_dial(const xp_address *address, uint64_t nonce, xp_error *why) {
    const uint64_t said = htole64(nonce);
    const int fd = open_socket(address);
    if (fd < 0 || connect(fd, &address->any, xp_address_size(address)) ||
        send(fd, &said, sizeof said, MSG_NOSIGNAL) < 0) {
        return give_up(fd, "connect to", address, why);
    }
    return fd;
}
