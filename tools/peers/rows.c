#include "tools/peers/rows.h"

#include <stddef.h>

/* Counts are chosen so that a side is timed for about 100 ms. */

#define XPORT(spec, flags, field, scale)                                              \
    {                                                                                 \
        spec, NULL, "xport run " flags " -t " spec " --rounds 1 --time 100ms --json", \
            "jq .results[0]." field, scale                                            \
    }
#define PINGPONG(spec) XPORT(spec, "pingpong --sizes 8", "latency_us.p50", 1e-6)
#define MESSAGES(spec, batch) XPORT(spec, "stream --sizes 8 --batch " #batch, "messages_per_s", 1)
#define BYTES(spec, size, batch) \
    XPORT(spec, "stream --sizes " #size " --batch " #batch, "bytes_per_s", 1)

#define SENDER "taskset -c $CPU0 "
#define RECEIVER "taskset -c $CPU1 "

/* $LINKED is the ucx_perftest of the UCX that xport uses, and $OTHER that of a second version.
 * Its columns: 2 is the median latency, and 8 the overall message rate. Its MB is 2^20 bytes. */
#define LINKED "ucx_perftest", "\"$LINKED\""
#define OTHER "other ucx_perftest", "\"$OTHER\""
#define UCX(name, program, wire, flags, column, scale)              \
    {                                                               \
        name, wire RECEIVER program " -p $PORT",                    \
            wire SENDER program " 127.0.0.1 -p $PORT -f -v " flags, \
            "tail -n 1 | cut -d, -f" #column, scale                 \
    }
#define UCX_LATENCY(version, wire, count) \
    UCX(version, wire, "-t ucp_am_lat -s 8 -n " #count " -w $((" #count " / 4))", 2, 1e-6)
#define UCX_STREAM(version, wire, size, count, scale) \
    UCX(version, wire, "-t ucp_am_bw -s " #size " -n " #count " -w $((" #count " / 4))", 8, scale)
#define TCP "UCX_TLS=tcp UCX_NET_DEVICES=lo "
#define SM "UCX_TLS=sm UCX_NET_DEVICES=lo "
#define RC "UCX_TLS=rc UCX_NET_DEVICES=rxe0:1 UCX_IB_GID_INDEX=1 UCX_UD_VERBS_ETH_DGID_CHECK=n "

/* Each end has an I/O thread too, so all four threads share both CPUs. */
#define ZEROMQ(size, scale) \
    { "ZeroMQ", "zeromq push $PORT " #size, "zeromq pull $PORT " #size, "cat", scale }

#define IPERF3                                                    \
    {                                                             \
        "iperf3", RECEIVER "iperf3 -s -1 -B 127.0.0.1 -p $PORT",  \
            SENDER "iperf3 -c 127.0.0.1 -p $PORT -l 1M -n 1G -J", \
            "jq .end.sum_received.bits_per_second", 0.125         \
    }

#define PERFTEST(program, flags, column, scale)                                  \
    {                                                                            \
        program, RECEIVER program " -d rxe0 -x 1 -F -p $PORT " flags,            \
            SENDER program " -d rxe0 -x 1 -F -p $PORT " flags " 127.0.0.1 2>&1", \
            "awk '/#bytes/ { getline; print $" #column " }'", scale              \
    }

const peer_row host_rows[] = {
    {"tcp-latency", "8 B latency", LATENCY, RATIO, 1.05, PINGPONG("tcp"),
     .peers = {PINGPONG("floor-tcp")}},
    {"tcp-added",
     "8 B latency over the floor",
     LATENCY,
     OVER_FLOOR,
     0.5,
     PINGPONG("tcp"),
     {UCX_LATENCY(LINKED, TCP, 12000), UCX_LATENCY(OTHER, TCP, 12000)},
     PINGPONG("floor-tcp")},
    {"tcp-batched", "8 B rate, batched", MESSAGE_RATE, RATIO, 4, MESSAGES("tcp", 4096),
     .peers = {ZEROMQ(8, 1)}},
    {"tcp-rate", "8 B rate", MESSAGE_RATE, RATIO, 0.95, MESSAGES("tcp", 1),
     .peers = {MESSAGES("floor-tcp", 1)}},
    {"tcp-4k", "4 KiB stream, batched", BANDWIDTH, RATIO, 3, BYTES("tcp", 4k, 256),
     .peers = {ZEROMQ(4096, 4096), UCX_STREAM(LINKED, TCP, 4096, 30000, 4096),
               UCX_STREAM(OTHER, TCP, 4096, 30000, 4096)}},
    {"tcp-64k", "64 KiB stream", BANDWIDTH, RATIO, 2, BYTES("tcp", 64k, 1),
     .peers = {UCX_STREAM(LINKED, TCP, 65536, 5000, 65536),
               UCX_STREAM(OTHER, TCP, 65536, 5000, 65536)}},
    {"tcp-1m", "1 MiB stream", BANDWIDTH, RATIO, 0.95, BYTES("tcp", 1M, 1),
     .peers = {BYTES("floor-tcp", 1M, 1)}},
    {"tcp-iperf3", "1 MiB stream", BANDWIDTH, RATIO, 2, BYTES("tcp", 1M, 1), .peers = {IPERF3}},
    {"ucx-tcp-latency", "8 B latency", LATENCY, RATIO, 1.05, PINGPONG("ucx:tls=tcp"),
     .peers = {UCX_LATENCY(LINKED, TCP, 12000)}},
    {"ucx-tcp-rate", "8 B rate", MESSAGE_RATE, RATIO, 0.95, MESSAGES("ucx:tls=tcp", 1),
     .peers = {UCX_STREAM(LINKED, TCP, 8, 30000, 1)}},
    {"ucx-tcp-1m", "1 MiB stream", BANDWIDTH, RATIO, 0.95, BYTES("ucx:tls=tcp", 1M, 1),
     .peers = {UCX_STREAM(LINKED, TCP, 1048576, 500, 1048576)}},
    {"ucx-tcp-batched", "8 B rate, batched", MESSAGE_RATE, RATIO, 20, MESSAGES("ucx:tls=tcp", 4096),
     .peers = {UCX_STREAM(LINKED, TCP, 8, 30000, 1)}},
    {"ucx-sm-latency", "8 B latency", LATENCY, ADDED_NS, 30, PINGPONG("ucx:tls=sm"),
     .peers = {UCX_LATENCY(LINKED, SM, 300000)}},
    {"ucx-sm-16k", "16 KiB stream", BANDWIDTH, RATIO, 0.95, BYTES("ucx:tls=sm", 16k, 1),
     .peers = {UCX_STREAM(LINKED, SM, 16384, 30000, 16384)}},
    {"ucx-sm-1m", "1 MiB stream", BANDWIDTH, RATIO, 0.95, BYTES("ucx:tls=sm", 1M, 1),
     .peers = {UCX_STREAM(LINKED, SM, 1048576, 1200, 1048576)}},
    {"ucx-sm-batched", "8 B rate, batched", MESSAGE_RATE, RATIO, 2, MESSAGES("ucx:tls=sm", 4096),
     .peers = {UCX_STREAM(LINKED, SM, 8, 1500000, 1)}},
    {NULL},
};

const peer_row lab_rows[] = {
    {"ring-latency", "8 B latency, emulated", LATENCY, RATIO, 1.1, PINGPONG("verbs"),
     .peers = {PERFTEST("ib_write_lat", "-s 8 -n 1000", 5, 1e-6)}},
    {"srq-latency", "8 B latency, emulated", LATENCY, RATIO, 1.1, PINGPONG("verbs:eager_rdma=off"),
     .peers = {PERFTEST("ib_send_lat", "-s 8 -n 1000", 5, 1e-6)}},
    {"rc-latency", "8 B latency, emulated", LATENCY, RATIO, 1, PINGPONG("verbs"),
     .peers = {UCX_LATENCY(LINKED, RC, 1000)}},
    {"verbs-batched", "8 B rate, batched, emulated", MESSAGE_RATE, RATIO, 10,
     MESSAGES("verbs", 4096), .peers = {PERFTEST("ib_send_bw", "-s 8 -n 3000", 5, 1e6)}},
    {"verbs-1m", "1 MiB stream, emulated", BANDWIDTH, RATIO, 0.95, BYTES("verbs", 1M, 1),
     .peers = {PERFTEST("ib_write_bw", "-s 1048576 -n 40 -t 16", 4, 1048576)}},
    {NULL},
};
