#!/bin/bash
# The command under Open MPI's mpirun, on one node and on two.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh
enter_namespaces

# mpirun names its directory by process id, which another test's namespace may share.
export HOME=$TEST_TMPDIR TMPDIR=/run
anywhere=(mpirun --allow-run-as-root --oversubscribe)
mpirun=("${anywhere[@]}" --mca oob_tcp_if_include lo)
saved=$TEST_TMPDIR/saved.json

none_left() { ! pgrep -x xport >/dev/null; }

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

# A job on one node listens on loopback alone, and a task that is killed takes the job with it.
listeners() { ss -Hltnp | grep '"xport"' >"$TEST_TMPDIR/listeners" && (($(pgrep -cf 'xport agent$') == 2)); }
"${mpirun[@]}" -n 2 "$xport" run pingpong --wait sleep --time 60s >"$out" 2>"$err" &
eventually listeners
! grep -v ' 127.0.0.1:' "$TEST_TMPDIR/listeners" || fail "it listens beyond loopback"
kill -KILL "$(pgrep -o -x xport)"
! wait $! || fail "a killed job ended well"
eventually none_left

# Two nodes. As on Debian, this one's own name resolves to loopback.
add_host far 1
printf '127.0.1.1 %s\n10.77.0.1 far\n' "$HOSTNAME" >>/etc/hosts
cat >"$TEST_TMPDIR/login" <<'END'
#!/bin/bash
exec ip netns exec "$1" unshare --uts sh -c "hostname $1; ${*:2}"
END
chmod +x "$TEST_TMPDIR/login"
exits 0 "${anywhere[@]}" --mca plm_rsh_agent "$TEST_TMPDIR/login" --host localhost:2,far:2 -n 4 \
    "$xport" run allreduce "${quick[@]}" --sizes 64 --verify --json
every '[.placement[].host] == ["10.77.0.254", "10.77.0.254", "10.77.0.1", "10.77.0.1"]'
eventually none_left
