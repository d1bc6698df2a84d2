#!/bin/bash
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh
enter_namespaces
mount -t tmpfs -o size=8M tmpfs /dev/shm
touch -d @0 /dev/shm

for pattern in pingpong stream; do
    exits 0 "$xport" run $pattern -t FLOOR-TCP -t floor-shm --sizes 0,8,57,5000,3M --rounds 1 \
        --time 5ms --json
    holds '.results | length == 10'
    every '.transport == "floor-" + .wire and .messages_per_s > 0'
done
[[ $(stat -c %Y /dev/shm) == 0 ]] || fail "a file had a name in /dev/shm, which a kill would leave"
exits 3 "$xport" run stream -t floor-shm --sizes 8M
says_once 'cannot share .* /dev/shm: No space left'

exits 2 "$xport" run stream -t floor-udp
says 'there are floor-tcp'
exits 2 "$xport" run incast -t floor-tcp
says 'only pingpong and stream'
exits 2 "$xport" run stream -t floor-tcp --verify
says 'takes no .*--verify'
