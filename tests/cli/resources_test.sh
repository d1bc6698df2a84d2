#!/bin/bash
# What runs out, is taken or is missing is named with its remedy, and no result is lost to it.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh
enter_namespaces

for spec in $XPORT_TEST_SPECS; do
    exits 3 prlimit --nofile=64 "$xport" run stream -t "$spec" --sizes 8 --peers 100 "${quick[@]}"
    says 'rank . on .*ulimit -n'
    exits 3 "$xport" run stream -t "$spec" --address 10.77.0.9 "${quick[@]}"
    says '10.77.0.9.*use an address of this host'
done
exits 3 "$xport" run stream --address mlx5_0 "${quick[@]}"
says 'mlx5_0.*an IP address of this host'
exits 3 prlimit --nofile=16 "$xport" run incast --ranks 20 "${quick[@]}"
says 'ulimit -n'

exits 3 "$xport" run stream --server 127.0.0.1:7000 --token 0123456789abcdef0123456789abcdef
says '127.0.0.1:7000.*check that a server listens'
"$xport" serve --listen 127.0.0.1:7000 >"$TEST_TMPDIR/server" 2>&1 &
eventually grep -q 7000 "$TEST_TMPDIR/server"
exits 3 "$xport" serve --listen 127.0.0.1:7000
says '7000.*choose another port'
kill $!
wait $! || true

# A full disk keeps the earlier file, and gains no other.
mkdir /run/full
mount -t tmpfs -o size=4k tmpfs /run/full
echo earlier >/run/full/file
for flag in --output --junit --markdown; do
    exits 3 "$xport" regress stream --base tcp --new tcp "${quick[@]}" "$flag" /run/full/file
    says 'cannot write /run/full/file: No space left'
    [[ $(cat /run/full/*) == earlier && $(echo /run/full/*) == /run/full/file ]] ||
        fail "$flag spoiled the folder"
done

no_agent() {
    ! grep -qsaP '\x00agent\x00$' /proc/[0-9]*/cmdline
}

# ended_by SIGNAL STATUS COMMAND...: each has ten seconds' work left at its first checkpoint.
ended_by() {
    local status=0 saved=$TEST_TMPDIR/$1$3.json out=$TEST_TMPDIR/$1$3.out err=$TEST_TMPDIR/$1$3.err
    "$xport" "${@:3}" --wait sleep --time 1s --warmup 0 --rounds 100 -o "$saved" >"$out" 2>"$err" &
    eventually grep -qs '"transport"' "$saved"
    kill "-$1" $!
    wait $! || status=$?
    [[ $status == "$2" ]] || fail "$3 exited with $status after SIG$1, not $2"
    holds '(.complete | not) and (.results | length) > 0' "$saved"
}

for ending in 'INT 130' 'KILL 137'; do
    read -ra how <<<"$ending"
    ended_by "${how[@]}" regress --base tcp --new tcp &
    cases=($!)
    ended_by "${how[@]}" tune -t tcp --ranks 2 --sizes 64,32k &
    cases+=($!)
    ended_by "${how[@]}" advise -t tcp --mix 64:1 &
    for each in "${cases[@]}" $!; do wait "$each"; done
    eventually no_agent
done
