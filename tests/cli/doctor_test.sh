#!/bin/bash
# The environment of real hosts, in `xport doctor` and in results.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh
enter_namespaces
add_host one 1
add_host two 2
hosts=(--hosts 'one,two' --launcher 'ip netns exec {host}')

# The machine that runs the test may have problems of its own.
doctor() {
    timeout 120 "$xport" doctor "$@" >"$out" 2>"$err" || [[ $? == 1 ]] || fail "doctor $* failed"
}

doctor
says "kernel +$(uname -r | cut -d+ -f1)" "$out"
UCX_TLS=tcp doctor "${hosts[@]}" --json
holds '.hosts | keys == ["one", "two"] and all(.ucx_settings.UCX_TLS == "tcp")'
holds '[.hosts[].interfaces[]] | length > 2 and all(.link_bits_per_s == null and .mtu > 0)'
holds '.problems | all(.check != "host_differs")'
[[ $XPORT_TEST_SPECS != *ucx* ]] || holds '.hosts | all(.ucx_version | test("^1\\."))'

exits 1 "$xport" doctor --hosts one,two --launcher 'env UCX_NET_DEVICES={host} ip netns exec {host}'
says 'PROBLEM two: ucx_settings is .*"two".* on one' "$out"
exits 3 "$xport" doctor --hosts one,absent --launcher 'ip netns exec {host}'
says 'cannot examine absent'
exits 2 "$xport" doctor --launcher ssh

# A run loads no library just to ask its version.
exits 0 "$xport" run pingpong -t tcp --sizes 8 --json "${quick[@]}" "${hosts[@]}"
holds '(.hosts | keys) == ([.results[].placement[].host] | unique)'
holds ".hosts | all(.kernel == \"$(uname -r)\" and .ucx_version == null)"
exits 0 "$xport" run pingpong "${rows[@]}" --sizes 8 --json "${quick[@]}"
holds '[.hosts[].ucx_version] == [[.results[].settings.ucx_version] | max]'
