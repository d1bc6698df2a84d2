#!/bin/bash
# What runs out, is taken or is missing is named with its remedy, and no result is lost to it.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh
# shellcheck source=tests/cli/namespaces.sh
source tests/cli/namespaces.sh

# Only root can make another user's files, and only outside the namespaces.
shared=$TEST_TMPDIR/shared
if (($$ != 1)) && install -d -m 1777 -o 1001 "$shared" 2>/dev/null; then
    install -m 666 -o 1000 -g 1000 /dev/null "$shared/theirs"
    exits 0 "$xport" run stream --sizes 8 "${quick[@]}" -o "$shared/theirs"
    [[ $(stat -c %u:%g:%a "$shared/theirs") == 1000:1000:666 ]] || fail "-o changed the owner"
    exits 2 setpriv --bounding-set -fowner "$xport" run stream "${quick[@]}" -o "$shared/theirs"
    says 'theirs: Operation not permitted'
fi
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

# A descriptor is written once, after what it holds, and a link stays a link.
short=("$xport" run pingpong --sizes 8 --time 1ms --wait sleep)
ln -s /proc/self/fd/1 /run/stdout
echo earlier >/run/log
timeout 120 "${short[@]}" --rounds 2 -o /run/stdout >>/run/log
[[ $(grep -oE '^earlier|"complete": [a-z]+|^pingpong' /run/log | xargs) == 'earlier complete: true pingpong' ]] ||
    fail "the log is not what it held, the document and the table"
ln -s made /run/dangling
exits 0 "${short[@]}" --rounds 1 -o /run/dangling
holds .complete /run/made
[[ -L /run/stdout && -L /run/dangling ]] || fail "a link was replaced"
timeout 120 "$xport" report /run/made --html /run/stdout >>/run/log
says '^earlier' /run/log
says '</html>' /run/log
exits 2 "${short[@]}" -o /proc/self/fd/7 7</run/made

# A FIFO gets the document if it is read, and holds nothing up if it is not.
mkfifo /run/fifo
timeout 120 cat /run/fifo >/run/read &
exits 0 "${short[@]}" --rounds 1 -o /run/fifo
wait $!
holds .complete /run/read
exits 3 "${short[@]}" --rounds 1 --timeout 100ms -o /run/fifo
says 'fifo: nobody reads it'
exec {unread}<>/run/fifo
dd if=/dev/zero of=/run/fifo bs=4k count=4k oflag=nonblock 2>/dev/null || true
exits 3 "${short[@]}" --rounds 1 --timeout 100ms -o "/proc/self/fd/$unread"
says 'nobody reads it'
exec {unread}>&-
"$xport" regress stream --base tcp --new tcp "${quick[@]}" --timeout 1000s --junit /run/junit -o /run/fifo >"$out" 2>"$err" &
eventually test -s /run/junit
kill -TERM $!
status=0
wait $! || status=$?
[[ $status == 143 ]] || fail "SIGTERM gave status $status"
says '^Verdict' "$out"

# A round is saved before the next login, at which this launcher kills the coordinator.
cat >/run/login <<'END'
mkdir /run/first || mkdir /run/second || kill -KILL $PPID
shift
exec "$@"
END
exits 137 "${short[@]}" --rounds 2 --hosts a=127.0.0.1 --launcher 'sh /run/login {host}' -o /run/killed
holds '(.complete | not) and (.results[0].rounds | length) == 1' /run/killed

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
