#include "bench/base/channel.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/base/clock.h"
#include "bench/base/must.h"
#include "core/error.h"

void channel_open(channel *line, int in, int out) {
    *line = (channel){.in = in, .out = out};
    fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
    fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
}

void channel_close(channel *line) {
    close(line->in);
    if (line->out != line->in) close(line->out);
    free(line->body);
    *line = (channel){.in = -1, .out = -1};
}

static int lost(xp_error *why) {
    return xp_error_set(why, -EPIPE, "the control channel closed");
}

static int write_all(int fd, const void *data, size_t len, uint64_t deadline, xp_error *why) {
    for (size_t done = 0; done < len;) {
        const ssize_t count = write(fd, (const char *)data + done, len - done);
        if (count >= 0) {
            done += (size_t)count;
            continue;
        }
        if (errno != EAGAIN && errno != EINTR) return lost(why);
        const uint64_t now = clock_now();
        if (now >= deadline) return xp_error_set(why, -ETIMEDOUT, "the control channel is stuck");
        poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, clock_ms(deadline - now));
    }
    return 0;
}

int channel_send(channel *line, const json_t *message, uint64_t timeout_ns, xp_error *why) {
    char *body = must(json_dumps(message, JSON_COMPACT));
    const size_t len = strlen(body);
    const uint32_t prefix = htobe32((uint32_t)len);
    const uint64_t deadline = clock_now() + timeout_ns;
    int rc = len > CHANNEL_FRAME_MAX
                 ? xp_error_set(why, -EMSGSIZE, "a control message of %zu bytes is too long", len)
                 : write_all(line->out, &prefix, sizeof prefix, deadline, why);
    if (!rc) rc = write_all(line->out, body, len, deadline, why);
    free(body);
    return rc;
}

/* Reads the frame's bytes from `start` up to `end` into `part`. */
static int read_part(channel *line, void *part, size_t start, size_t end, xp_error *why) {
    while (line->have < end) {
        const ssize_t count = read(line->in, (char *)part + line->have - start, end - line->have);
        if (count < 0 && (errno == EAGAIN || errno == EINTR)) return -EAGAIN;
        if (count <= 0) return lost(why);
        line->have += (size_t)count;
    }
    return 0;
}

static int foreign(xp_error *why) {
    return xp_error_set(why, -EPROTO, "the control channel carries something other than xport");
}

/* A frame begins with a zero byte, which text does not hold. */
static int skip_banner(channel *line, xp_error *why) {
    _Static_assert(CHANNEL_FRAME_MAX < 1U << 24, "a length's first byte must be zero");
    while (line->banner_left) {
        const int rc = read_part(line, line->prefix, 0, 1, why);
        if (rc) return rc;
        if (line->prefix[0] == 0) break;
        line->have = 0;
        if (--line->banner_left) continue;
        return xp_error_set(why, -EPROTO, "the login printed %u bytes, and still no agent spoke",
                            CHANNEL_BANNER_MAX);
    }
    line->banner_left = 0;
    return 0;
}

int channel_receive(channel *line, json_t **out, xp_error *why) {
    int rc = skip_banner(line, why);
    if (!rc) rc = read_part(line, line->prefix, 0, sizeof line->prefix, why);
    if (rc) return rc;
    uint32_t len = 0;
    memcpy(&len, line->prefix, sizeof len);
    len = be32toh(len);
    if (len > CHANNEL_FRAME_MAX) return foreign(why);
    if (!line->body) line->body = must_calloc(len, 1);
    rc = read_part(line, line->body, sizeof line->prefix, sizeof line->prefix + len, why);
    if (rc) return rc;
    json_t *message = json_loadb(line->body, len, 0, NULL);
    free(line->body);
    line->body = NULL;
    line->have = 0;
    if (!json_is_object(message)) {
        json_decref(message);
        return foreign(why);
    }
    *out = message;
    return 0;
}

uint64_t channel_beat_ns(uint64_t timeout_ns) {
    return MIN(timeout_ns / 8, XP_SECOND);
}

uint64_t channel_patience_ns(uint64_t timeout_ns) {
    return timeout_ns - 2 * channel_beat_ns(timeout_ns);
}
