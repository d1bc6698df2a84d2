#!/bin/bash
# roce_mishaps.sh SPEC TIMEOUT: two_guests_test runs this on guest1, and nothing after it, since
# Soft-RoCE makes no more connections once its link has been cut in mid-stream (docs/lab.md).
TEST_TMPDIR=$TMPDIR XPORT_TEST_SPECS=$1
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/mishaps.sh
source tests/cli/mishaps.sh
xport=xport
hosts=(--hosts 'guest1,guest2')

near() {
    "$@"
}

far() {
    ssh -n guest2 -- "$1"
}

suffers "$1" "$2" 'rank 1 on guest2, phase measure.*stopped' signal_agent STOP
all_mishaps "$1" "$2" 'udp dport 4791'
