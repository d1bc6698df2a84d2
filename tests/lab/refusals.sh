#!/bin/bash
# What is wrong, taken or missing is named with its remedy, on RDMA. compare_test runs this in its guest.
TEST_TMPDIR=$TMPDIR XPORT_TEST_SPECS='verbs ucx:tls=rc'
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
run=(xport run stream --sizes 8 "${quick[@]}" --timeout 60s)

exits 2 "${run[@]}" -t verbs:device=mlx5_9
says "verbs has no option 'device'"
exits 3 "${run[@]}" -t ucx:tls=rc,net_devices=mlx5_9:1
says 'rank . on guest1, phase open: .*no RDMA device.*mlx5_9:1.*ucx_info -d'

# UCX may use any port from such an address (docs/ucx.md).
exits 3 "${run[@]}" -t verbs --address 127.0.0.1
says 'no RDMA device has the address 127.0.0.1.*use that of its network interface'

for spec in $XPORT_TEST_SPECS; do
    exits 3 "${run[@]}" -t "$spec" --address 10.77.0.9
    says '10.77.0.9.*use an address of this host'
    exits 3 "${run[@]}" -t "$spec" --server 127.0.0.1:7000 --token 0123456789abcdef0123456789abcdef
    says '127.0.0.1:7000.*check that a server listens'
done

# Ranks take any free RDMA port, so only a server's own can be in use.
xport serve --listen "$XPORT_LAB_ADDRESS:7000" >"$TMPDIR/server" 2>&1 &
eventually grep -q 7000 "$TMPDIR/server"
exits 3 xport serve --listen "$XPORT_LAB_ADDRESS:7000"
says '7000.*choose another port'
kill $!

# Each limit runs out at another step of opening the device.
for ((limit = 8; ; limit++)); do
    ! prlimit --nofile=$limit "${run[@]}" -t verbs >"$out" 2>"$err" || break
    says 'Too many open files.*ulimit -n'
    [[ $(wc -l <"$err") == 1 && $limit -lt 32 ]] || fail "with $limit descriptors"
done
((limit > 8)) || fail "verbs never ran out of descriptors"
for limit in 10 40; do
    exits 3 prlimit --nofile=$limit "${run[@]}" -t ucx:tls=rc --peers 40
    says 'rank . on guest1.*ulimit -n'
done
