#!/bin/bash
# Ranks on other hosts, through a real sshd and through `ip netns exec`.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh
enter_namespaces

# shellcheck disable=SC2016 # it must stay unexpanded
odd='$(false);{host}*'
add_host one 1
add_host two 2
add_host "$odd" 3
prepare_ssh
start_sshd one 1
start_sshd two 2
netns=(--launcher 'ip netns exec {host}')
ping=("$xport" run pingpong --sizes 8 --json "${quick[@]}")

# fails STATUS TEXT FLAG...: with that one line, and nothing left behind.
fails() {
    exits "$1" "${ping[@]}" "${@:3}"
    failed_once "$2"
}

failed_once() {
    says_once "$1"
    eventually no_agents
}

no_agents() {
    ! pgrep -f ' agent$' >/dev/null
}

# agent NAME <SCRIPT: a stand-in for --agent, in $agent.
agent() {
    agent=$TEST_TMPDIR/$1
    { echo '#!/bin/bash' && cat; } >"$agent"
    chmod +x "$agent"
}

# ---- Runs that work

exits 0 "$xport" run stream --hosts one,two,spare --direction both --sizes 8,64k --verify --json \
    "${quick[@]}"
every '.scope == "network" and .link.device == "eth0" and [.placement[].host] == [.from, .to]'
every '[.placement[].machine] == [0, 0] and .shared_cores == (.placement[0].cpu == .placement[1].cpu)'
(($(nproc) == 1)) || every '.shared_cores | not'
holds '[.results[] | [.row, .from, .size]] == [[0,"one",8], [0,"one",65536], [1,"two",8], [1,"two",65536]]'

# More logins on a host than sshd takes at once.
exits 0 "$xport" run incast --hosts one,two --ranks 31 --sizes 8 --json "${quick[@]}"
every '[.placement[].host] == [(range(16) | "one"), (range(15) | "two")]'
exits 0 "$xport" run shift --hosts "one,two,$odd" "${netns[@]}" --sizes 8 "${quick[@]}"
says "3 ranks in blocks on 3 hosts \(1 machine\)" "$out"

# The label must follow the bytes: only what leaves `two` is slow.
tc -netns two qdisc add dev eth0 root tbf rate 80mbit burst 16k latency 50ms
exits 0 "$xport" run stream --hosts one,two "${netns[@]}" --direction reverse --sizes 64k \
    --window 4 -o "$TEST_TMPDIR/reverse.json" "${quick[@]}"
says '^tcp two->one +tcp' "$out"
holds '.results[0].rounds[0] | .bytes_per_s * .seconds <= 10e6 * .seconds + 16384' \
    "$TEST_TMPDIR/reverse.json"
tc -netns two qdisc del dev eth0 root

exits 0 "$xport" compare --hosts one,two "${netns[@]}" --sizes 8 --direction both "${quick[@]}"
[[ $(grep -c '^ucx:tls=sm: unavailable: shared memory does not reach across' "$out") == 1 ]] ||
    fail "shared memory is not listed once as unavailable"
for spec in $XPORT_TEST_SPECS; do [[ $spec != *tcp ]] || says "^$spec one->two" "$out"; done

agent "it's a \"noisy\" \$login" <<END
echo 'Welcome!'; printf 'no newline'; echo 'a warning' >&2
exec '$xport' "\$@"
END
for launcher in 'ssh {host}' 'ip netns exec {host}' "ip netns 'exec' {host} sh -c {command}"; do
    exits 0 "${ping[@]}" --hosts one,two --launcher "$launcher" --agent "$agent"
    [[ $(<"$err") == 'one: a warning' ]] || fail "the warning was not passed on once"
done

exits 0 "${ping[@]}" --hosts "$odd,two" "${netns[@]}"
[[ $(jq -r '.results[0].from' "$out") == "$odd" ]] || fail "the host's name changed"

# A row's environment arrives whole, whether or not a shell reads it on the way.
agent echo <<END
echo "\$ROW_SETTING" >&2
exec '$xport' "\$@"
END
for launcher in 'ssh {host}' 'ip netns exec {host}'; do
    exits 0 env XPORT_ROW_SETTING="it's $odd" "$rigged" "${ping[@]:1}" --hosts one,two \
        --launcher "$launcher" --agent "$agent"
    [[ $(<"$err") == "one: it's $odd" ]] || fail "the row's environment changed"
done

# ---- Data addresses

for n in one:1 two:2; do
    ip -netns "${n%:*}" link add fast type veth peer name "far${n#*:}" netns 1
    ip -netns "${n%:*}" address add "10.78.0.${n#*:}/24" dev fast
    ip -netns "${n%:*}" link set fast up
    ip link set "far${n#*:}" master switch up
done
fails 3 'on (one|two), phase open: cannot choose a data address.*=DATA_ADDRESS' \
    --hosts one,two "${netns[@]}"
exits 0 "${ping[@]}" --hosts one,two
every '.link.device == "eth0"'
exits 0 "${ping[@]}" --hosts one=10.78.0.1,two=10.78.0.2
every '.link.device == "fast"'
printf '127.0.1.1 one\n10.78.0.1 one\n10.78.0.2 two\n' >>/etc/hosts
exits 0 "${ping[@]}" --hosts guest@one,two
every '.link.device == "fast"'
fails 2 "rank 0 on one, phase open: other hosts cannot reach '127.0.0.1'" \
    --hosts one=127.0.0.1,two "${netns[@]}"

# ---- Refusals

fails 2 "begins with '-'" --hosts one,-V
fails 2 'could reach a shell' --hosts "one,$odd"
fails 2 'given twice' --hosts one,one
for list in 'one,' 'one=,two' 'one two'; do fails 2 'HOST\[=DATA_ADDRESS\]' --hosts "$list"; done
fails 2 'must hold \{host\}' --hosts one,two --launcher ssh
fails 2 'not closed' --hosts one,two --launcher "ssh '{host}"
fails 2 'need --hosts' "${netns[@]}"
fails 2 'needs two hosts' --direction both
fails 2 'needs two hosts' --direction both --hosts one

# ---- Failures

agent deaf <<END
'$xport' "\$@" </dev/null
exit \$?
END
fails 3 'launcher must pass stdin through' --hosts one,two "${netns[@]}" --agent "$agent"
fails 3 'rank 1 on 10.77.0.3, phase start: .*ssh exited with status 255: .*Connection refused' \
    --hosts one,10.77.0.3
exits 3 "$xport" compare --hosts one,10.77.0.3 --direction both
failed_once 'on 10.77.0.3, phase start'
fails 3 'on (one|two), phase start: .*status 127: .*/no/xport.*not found' \
    --hosts one,two --agent /no/xport
fails 3 'phase start: .*cannot run /no/launcher' --hosts one,two --launcher '/no/launcher {host}'
fails 3 'phase start: the login printed [0-9]+ bytes' --hosts one,two "${netns[@]}" --agent yes
agent mute <<<'echo "Password:" >&2; read -r'
fails 3 'phase start: no agent started within .*Password:' \
    --hosts one,two "${netns[@]}" --agent "$agent" --timeout 1s
agent old <<<'printf "\0\0\0\42%s" "{\"type\":\"hello\",\"version\":\"0.0/7\"}"; read -r'
version=$("$xport" --version)
fails 3 "on one, phase start: .*version 0.0/7, but this is ${version#* }" \
    --hosts one,two --agent "$agent"

# Leaves the agent on `two` in $victim.
measuring() {
    victim=$(pgrep -f '^[^ ]*xport agent$' | grep -xFf <(ip netns pids two)) &&
        has_worked "$victim"
}

# interrupted SIGNAL VARIABLE STATUS [FLAG...]
interrupted() {
    "$xport" run stream --hosts one,two --sizes 64k --time 100s "${@:4}" >"$out" 2>"$err" &
    local coordinator=$! status=0
    eventually measuring
    kill "-$1" "${!2}"
    wait "$coordinator" || status=$?
    [[ $status == "$3" ]] || fail "exited with $status, not $3"
    eventually no_agents
}

interrupted KILL victim 3 --wait sleep
failed_once 'rank 1 on two, phase measure'
interrupted INT coordinator 130 --wait sleep
interrupted KILL coordinator 137 --wait sleep

# The rank that died is named even if its login stays open, so that only its peer reports anything.
agent lingering <<END
'$xport' "\$@" 2>/dev/null
exec sleep 100
END
for spec in $XPORT_TEST_SPECS floor-tcp; do
    [[ $spec == *tcp ]] || continue
    interrupted KILL victim 3 -t "$spec" "${netns[@]}" --agent "$agent"
    failed_once 'rank 1 on two, phase measure'
done
