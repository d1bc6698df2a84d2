#include "bench/measure/placement.h"

#include <errno.h>
#include <hwloc.h>

#include "bench/base/must.h"
#include "bench/base/textfile.h"
#include "core/error.h"

static hwloc_bitmap_t cpus_near(const char *interface) {
    hwloc_bitmap_t near = must(hwloc_bitmap_alloc());
    char list[1024];
    if (textfile_line(list, sizeof list, "/sys/class/net/%s/device/local_cpulist", interface)) {
        hwloc_bitmap_list_sscanf(near, list);
    }
    return near;
}

/* Takes the best CPU out of `left`. `busy` holds every thread of the cores taken so far. */
static int take_cpu(hwloc_topology_t topology, hwloc_bitmap_t left, hwloc_bitmap_t busy,
                    hwloc_const_bitmap_t near) {
    hwloc_bitmap_t best = must(hwloc_bitmap_dup(left));
    if (!hwloc_bitmap_isincluded(best, busy)) hwloc_bitmap_andnot(best, best, busy);
    if (hwloc_bitmap_intersects(best, near)) hwloc_bitmap_and(best, best, near);
    /* hwloc's order keeps neighbours within a cache and a socket; the kernel's need not. */
    const struct hwloc_obj *thread =
        hwloc_get_next_obj_inside_cpuset_by_type(topology, best, HWLOC_OBJ_PU, NULL);
    hwloc_bitmap_free(best);
    if (!thread) return -1;
    hwloc_bitmap_clr(left, thread->os_index);
    if (thread->parent->type == HWLOC_OBJ_CORE) hwloc_bitmap_or(busy, busy, thread->parent->cpuset);
    return (int)thread->os_index;
}

static int choose(hwloc_topology_t topology, uint32_t index, const char *interface) {
    hwloc_bitmap_t left = must(hwloc_bitmap_alloc());
    hwloc_bitmap_t busy = must(hwloc_bitmap_alloc());
    hwloc_bitmap_t near = cpus_near(interface);
    int cpu = -1;
    if (hwloc_get_cpubind(topology, left, HWLOC_CPUBIND_THREAD) == 0) {
        const uint32_t turn = index % (uint32_t)hwloc_bitmap_weight(left);
        for (uint32_t i = 0; i <= turn; i++) cpu = take_cpu(topology, left, busy, near);
    }
    hwloc_bitmap_free(near);
    hwloc_bitmap_free(busy);
    hwloc_bitmap_free(left);
    return cpu;
}

static int bind_to(hwloc_topology_t topology, int cpu, xp_error *why) {
    const struct hwloc_obj *thread = hwloc_get_pu_obj_by_os_index(topology, (unsigned)cpu);
    if (thread && hwloc_set_cpubind(topology, thread->cpuset, HWLOC_CPUBIND_THREAD) == 0)
        return cpu;
    return xp_error_errno(why, "cannot bind to CPU %d (--pin none does without)", cpu);
}

int placement_choose(uint32_t index, const char *interface, bool bind, xp_error *why) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology)) return xp_error_errno(why, "cannot start hwloc");
    /* Discovery by CPUID visits every core, and would disturb those that other ranks hold. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    int cpu = hwloc_topology_load(topology) ? -1 : choose(topology, index, interface);
    if (cpu < 0) {
        cpu = xp_error_set(why, -ENOTSUP, "hwloc finds no CPU that this process may use");
    } else if (bind) {
        cpu = bind_to(topology, cpu, why);
    }
    hwloc_topology_destroy(topology);
    return cpu;
}
