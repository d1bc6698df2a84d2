#!/bin/bash
# `xport serve`: its clients, strangers and failures, on loopback and between two hosts.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh
enter_namespaces

banner=$TEST_TMPDIR/banner saved=$TEST_TMPDIR/saved.json
"$xport" serve --listen 127.0.0.1 >"$banner" &
server=$!
eventually test -s "$banner"
says '^xport compare --server 127.0.0.1:[0-9]+ --token [0-9a-f]{32}$' "$banner"
read -r _ _ _ place _ token <"$banner"
socket=/dev/tcp/${place/://}
client=(--server "$place" --token "$token")
ping=("$xport" run pingpong --sizes 8)

idle() { ! pgrep -P "$server" >/dev/null; }
has_agent() { agent=$(pgrep -f ' agent$' -P "$(pgrep -d, -P "$server" || echo "$server")"); }
is_measuring() { has_agent && has_worked "$agent"; }
gone() { [[ ! -e /proc/$1 ]]; }

# Strangers run nothing, and hold nobody up: more silent ones than the server has room for.
# shellcheck disable=SC2034
for _ in {1..300}; do exec {silent}<>"$socket"; done
exec {stray}<>"$socket"
printf '%-32s' 'GET / HTTP/1.1' >&"$stray"
timeout 60 cat <&"$stray" >"$out"
says '"refused"' "$out"
exits 3 "${ping[@]}" --server "$place" --token "${token//?/0}"
says 'the token is wrong'
exits 2 "${ping[@]}" --server "$place"
says 'XPORT_TOKEN'
idle || fail "a stranger started something"

exits 0 "$xport" compare "${client[@]}" "${rows[@]}" "${quick[@]}" --sizes 64k --verify -o "$saved"
holds '.complete and (.results | length > 1)' "$saved"
! grep -q "$token" "$saved" "$out" "$err" || fail "the token is in the results"

# call MESSAGE...: opens $line as a client that has the token, and sends them.
call() {
    exec {line}<>"$socket"
    printf %s "$token" >&"$line"
    for message; do printf '\0\0\0%b%s' "\\x$(printf %x ${#message})" "$message" >&"$line"; done
}

# A client of another version is told both, and the next is served while it stays.
call '{"type":"start"}' '{"type":"open","version":"0.0/7"}'
cat <&"$line" >"$TEST_TMPDIR/answer" &
eventually grep -qas 'the agent is version [0-9./]*, the coordinator 0.0/7' "$TEST_TMPDIR/answer"
exits 0 "${ping[@]}" "${client[@]}" "${quick[@]}"
kill $!
exec {line}>&-

# A client that has the token still sets no environment, and no UCX key that loads or writes.
call '{"type":"start","env":{"LD_PRELOAD":"none.so"}}'
timeout 60 cat <&"$line" >"$out"
says 'takes no environment' "$out"
if [[ $XPORT_TEST_SPECS == *ucx* ]]; then
    for key in log_file module_dir posix_dir; do
        exits 2 "${ping[@]}" "${client[@]}" "${quick[@]}" -t "ucx:tls=tcp,$key=$TEST_TMPDIR/made"
        says 'a spec cannot hold it'
    done
    [[ ! -e $TEST_TMPDIR/made ]] || fail "a spec wrote a file"
fi

# The client learns how the server's agent died, and that ends the row.
long=("${ping[@]}" "${client[@]}" --wait sleep --time 60s)
eventually idle
"$xport" run stream --sizes 64k,8 "${client[@]}" --wait sleep --time 60s --json >"$out" 2>"$err" &
eventually is_measuring
! grep -q "$token" "/proc/$agent/"{cmdline,environ} || fail "an agent holds the token"
kill -KILL "$agent"
status=0
wait $! || status=$?
[[ $status == 3 ]] || fail "a lost agent gave status $status"
says 'rank 1.*phase measure.*died of signal 9'
holds '.results == [] and (.failures | length) == 1'

# A killed client leaves nothing, not even a stopped agent, and the next one is served.
eventually idle
"${long[@]}" >"$out" 2>"$err" &
eventually has_agent
kill -STOP "$agent"
kill -KILL $!
eventually gone "$agent"
XPORT_TOKEN=$token exits 0 "${ping[@]}" --server "$place" "${quick[@]}" --json
every '.ranks == 2 and .latency_us.p50 > 0'

exits 3 sh -c 'exec "$@" >&-' - "$xport" serve --listen 127.0.0.1
says 'cannot write to stdout: Bad file'
exits 3 "$xport" serve --listen "$place"
says 'cannot listen'
kill "$server"
wait "$server" || fail "the server did not end well"
exits 3 "${ping[@]}" "${client[@]}"
says "xport at $place: .*refused"

# The server has two addresses, and data goes to the one that the client called.
add_host near 3
add_host far 1
ip -netns far address add 10.77.0.2/24 dev eth0
rm "$banner"
ip netns exec far "$xport" serve >"$banner" &
eventually test -s "$banner"
read -r _ _ _ place _ token <"$banner"
[[ $place == "$HOSTNAME":* ]] || fail "the server calls itself $place"
exits 0 ip netns exec near "$xport" compare --server "10.77.0.2:${place##*:}" --token "$token" \
    "${quick[@]}" --sizes 8 --direction both --json
every '[.placement[].host] | sort == ["10.77.0.2", "10.77.0.3"]'
every '.wire == "tcp"'
holds 'any(.unavailable[]; .transport == "ucx:tls=sm")'
