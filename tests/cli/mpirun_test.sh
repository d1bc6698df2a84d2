#!/bin/bash
# The command under Open MPI's mpirun, in a network namespace that has only loopback.
[[ ${1-} == inside ]] || exec unshare --map-root-user --net "$0" inside
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
ip link set lo up

export HOME=$TEST_TMPDIR
mpirun=(mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo)
saved=$TEST_TMPDIR/saved.json

# Whether any xport is left in this namespace.
none_left() { ! pgrep --ns $$ --nslist net -x xport >/dev/null; }

exits 0 "${mpirun[@]}" -n 2 "$xport" run pingpong "${rows[@]}" "${quick[@]}" --sizes 64k --verify \
    --json -o "$saved"
[[ $(jq -s length "$out") == 1 ]] || fail "more than one task printed"
every '.ranks == 2 and .latency_us.p50 > 0'
holds .complete "$saved"
none_left || fail "a process is left"

# Each agent stays on the CPU that its task was given, here in the reverse of xport's own order.
allowed=$(taskset -cp $$) && allowed=${allowed##* }
first=${allowed%%[,-]*} last=${allowed##*[,-]}
ping=("$xport" run pingpong "${quick[@]}" --sizes 8 --json)
exits 0 "${mpirun[@]}" --bind-to none -n 1 taskset -c "$last" "${ping[@]}" : \
    -n 1 taskset -c "$first" "${ping[@]}"
every "[.placement[].cpu] == [$last, $first]"

# A mistake is reported once, and is the job's status.
exits 2 "${mpirun[@]}" -n 3 "$xport" run pingpong --no-such-flag
[[ $(grep -c 'has no flag' "$err") == 1 ]] || fail "not reported once"
eventually none_left

SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 exits 2 "${ping[@]}"
says 'srun --mpi=pmix'
# A batch script runs once, whatever its allocation holds.
SLURM_NTASKS=4 SLURM_PROCID=0 exits 0 "${ping[@]}"
