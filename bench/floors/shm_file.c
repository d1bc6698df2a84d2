/* The descriptor crosses an abstract socket. Ranks that may share memory share a network namespace,
 * but perhaps no /proc. */
#include "bench/floors/shm_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

typedef struct mailbox {
    struct sockaddr_un address;
    socklen_t size;
} mailbox;

typedef struct rights {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
} rights;

static struct msghdr letter_of(struct iovec *text, rights *enclosed) {
    return (struct msghdr){.msg_iov = text,
                           .msg_iovlen = 1,
                           .msg_control = enclosed,
                           .msg_controllen = CMSG_LEN(sizeof(int))};
}

static int cannot_pass(floor_end *end) {
    return xp_error_errno(end->why, "cannot pass shared memory between the ranks");
}

static int give(floor_end *end, int post, int file) {
    mailbox to;
    if (floor_hear(end, &to, sizeof to)) return end->why->code;
    struct iovec text = {&end->nonce, sizeof end->nonce};
    rights enclosed = {0};
    struct msghdr letter = letter_of(&text, &enclosed);
    letter.msg_name = &to.address;
    letter.msg_namelen = to.size;
    struct cmsghdr *header = CMSG_FIRSTHDR(&letter);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &file, sizeof file);
    return sendmsg(post, &letter, 0) < 0 ? cannot_pass(end) : 0;
}

/* The pages are claimed now, or a full /dev/shm would show as SIGBUS. */
static int create(floor_end *end, int post, size_t len) {
    const int file = open("/dev/shm", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) errno = posix_fallocate(file, 0, (off_t)len);
    const int rc = errno ? xp_error_errno(end->why, "cannot share %zu bytes in /dev/shm", len)
                         : give(end, post, file);
    if (rc && file >= 0) close(file);
    return rc ? rc : file;
}

/* The kernel chooses the name. Anyone may write to it, so the letter must hold the nonce. */
static int take(floor_end *end, int post) {
    mailbox own = {.address.sun_family = AF_UNIX, .size = sizeof own.address};
    if (bind(post, (struct sockaddr *)&own.address, sizeof(sa_family_t)) ||
        getsockname(post, (struct sockaddr *)&own.address, &own.size)) {
        return cannot_pass(end);
    }
    if (floor_tell(end, &own, sizeof own)) return end->why->code;
    uint64_t said = 0;
    struct iovec text = {&said, sizeof said};
    rights enclosed = {0};
    struct msghdr letter = letter_of(&text, &enclosed);
    if (recvmsg(post, &letter, MSG_CMSG_CLOEXEC) < 0) return cannot_pass(end);
    const struct cmsghdr *header = CMSG_FIRSTHDR(&letter);
    if (said != end->nonce || !header) {
        errno = said != end->nonce ? EPROTO : EMFILE;
        return cannot_pass(end);
    }
    int file = -1;
    memcpy(&file, CMSG_DATA(header), sizeof file);
    return file;
}

int shm_file_open(floor_end *end, size_t len) {
    const int post = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (post < 0) return cannot_pass(end);
    const int file = end->listens ? create(end, post, len) : take(end, post);
    close(post);
    return file;
}
