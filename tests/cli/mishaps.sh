# shellcheck shell=bash disable=SC2154
# Faults between two hosts, for namespaces and for the lab's guests. Source common.sh first, and set:
#   hosts   the flags that place rank 0 on a near host and rank 1 on a far one
#   near    a function that runs a command on the near host, whose link is eth0
#   far     a function that runs a line of shell on the far host
PATH=$PATH:/usr/sbin:/sbin

# drop MATCH: the near host drops those of the packets that come and go.
drop() {
    near nft -f - <<END
table ip mishap {
    chain in { type filter hook input priority 0; iifname eth0 $1 counter drop; }
    chain out { type filter hook output priority 0; oifname eth0 $1 counter drop; }
}
END
}

mend() {
    near nft flush ruleset
    near ip link set eth0 up
    near ip neighbour flush dev eth0
}

cut_link() {
    near ip link set eth0 down
}

signal_agent() {
    far "kill -$1 \$(pgrep --ns \$\$ --nslist net -n -f '^[^ ]*xport agent\$')"
}

bytes_sent() {
    near cat /proc/net/dev | awk '$1 == "eth0:" { print $10 }'
}

sent_past() {
    [[ ! -s $err ]] || fail "the run ended before its fault"
    (($(bytes_sent) > $1))
}

# suffers SPEC TIMEOUT TEXT COMMAND...: a stream that the command strikes ends with that one line.
suffers() {
    local status=0 mark=$(($(bytes_sent) + 1000000)) run struck
    : >"$err"
    timeout 120 "$xport" run stream -t "$1" "${hosts[@]}" --sizes 64k --wait sleep --warmup 0 \
        --time 100s --timeout "$2" --json >"$out" 2>"$err" &
    run=$!
    eventually sent_past "$mark"
    "${@:4}"
    struck=${EPOCHREALTIME/[.,]/}
    wait "$run" || status=$?
    echo "${*:4}: $(((${EPOCHREALTIME/[.,]/} - struck) / 1000)) ms: $(<"$err")"
    [[ $status == 3 ]] || fail "$1 exited with $status after '${*:4}'"
    says_once "$3"
    holds '.results == []'
    mend
}

# survives_loss SPEC MATCH: every byte arrives, though 1% of those packets do not.
survives_loss() {
    drop "$2 numgen random mod 100 0"
    for _ in {1..20}; do
        exits 0 "$xport" run bistream -t "$1" "${hosts[@]}" --sizes 1000,200000 --window 8 --verify \
            --warmup 0 --json --rounds 1 --wait sleep --time 200ms --timeout 60s
        every '.rounds | length == 1'
        if near nft list table ip mishap | grep -o 'packets [1-9][0-9]*'; then
            mend
            return
        fi
    done
    fail "no packet was dropped"
}

# all_mishaps SPEC TIMEOUT MATCH: MATCH selects the packets of that spec's wire.
all_mishaps() {
    local place='rank [01] on [a-z0-9]+, phase measure'
    survives_loss "$1" "$3"
    suffers "$1" 10min "$place.*(agent was lost|connection to rank 1 ended)" signal_agent KILL
    suffers "$1" "$2" "$place" drop "$3"
    suffers "$1" "$2" "$place" cut_link
}
