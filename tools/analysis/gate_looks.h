/* When a live gate looks at its rounds. Each look is a test, so they are few and fixed beforehand.
 */
#ifndef XPORT_TOOLS_ANALYSIS_GATE_LOOKS_H
#define XPORT_TOOLS_ANALYSIS_GATE_LOOKS_H

#include <stdbool.h>
#include <stdint.h>

/* Enough pairs for an interval in a gate of 100 cells. */
#define GATE_FIRST_LOOK 16

/* The first look, and each doubling of it. */
static inline bool gate_looks_at(uint64_t rounds) {
    return rounds >= GATE_FIRST_LOOK && !(rounds & (rounds - 1));
}

/* Those before `rounds_max`, and the last one. */
static inline uint64_t gate_look_count(uint64_t rounds_max) {
    uint64_t looks = 1;
    for (uint64_t rounds = 1; rounds < rounds_max; rounds *= 2) looks += gate_looks_at(rounds);
    return looks;
}

#endif
