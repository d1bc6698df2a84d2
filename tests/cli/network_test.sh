#!/bin/bash
# Loss, a killed agent, a black hole and a cut link, between two namespaces.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh
# shellcheck source=tests/cli/mishaps.sh
source tests/cli/mishaps.sh
enter_namespaces

add_host one 1
add_host two 2
hosts=(--hosts 'one,two' --launcher 'ip netns exec {host}')

near() {
    ip netns exec one "$@"
}

far() {
    ip netns exec two sh -c "$1"
}

for spec in $XPORT_TEST_SPECS; do
    [[ $spec != *tcp ]] || all_mishaps "$spec" 2s 'ip protocol tcp'
done
