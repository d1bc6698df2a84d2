/* Ordering against a device's DMA. The other direction needs nothing from us: every provider's
 * post call orders earlier stores before its doorbell. */
#ifndef XPORT_TRANSPORTS_VERBS_BARRIER_H
#define XPORT_TRANSPORTS_VERBS_BARRIER_H

/* Loads after this see all that the device wrote before what the loads ahead of it saw. A C11
 * fence is not enough on arm64, where it covers only the other processors. */
static inline void verbs_after_device_write(void) {
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dsb ld" ::: "memory");
#elif defined(__powerpc64__)
    __asm__ volatile("lwsync" ::: "memory");
#else
#error "add this processor's barrier for reading memory that a device has written"
#endif
}

#endif
