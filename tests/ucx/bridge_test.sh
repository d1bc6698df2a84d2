#!/bin/bash
# An address on a Linux bridge, in namespaces of the test's own.
set -euo pipefail
(($$ == 1)) || exec unshare --map-root-user --net --mount --pid --kill-child --mount-proc "$0"
PATH=$PATH:/usr/sbin:/sbin

ip -batch - <<END
link set lo up
link add xpbridge type bridge
link add port type veth peer name cable
link set port master xpbridge up
link set cable up
address add 10.77.0.1/24 dev xpbridge
link set xpbridge up
END
for _ in {1..200}; do
    [[ $(ip link show xpbridge) != *"state UP"* ]] || break
    sleep 0.05
done

talk() {
    XPORT_TEST_SPECS=ucx:tls=tcp XPORT_TEST_ADDRESS=10.77.0.1 tests/conformance/conformance \
        --gtest_filter='*.OrderAcrossSizesBothWays/*_arm'
}

# shows WORDS TEXT
shows() {
    [[ $2 == *"$1"* ]] || { echo "FAILED: no '$1' in $2" && exit 1; }
}

shows 'lacks xpbridge: mount a sysfs' "$(talk)"
mount -t sysfs sysfs /sys
shows '[  PASSED  ] 1 test' "$(talk)"
