#!/bin/bash
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

advise() {
    exits "$1" "$xport" advise "${quick[@]}" "${@:2}"
}

# The sizes lie on both sides of every boundary: a note's, the copy's, a page, and eager_max.
for traffic in request-reply one-way; do
    for flags in '--verify' '--verify --peers 3 --buffers fresh' '--buffers pool --compute 1us' \
        '--peers 2'; do
        read -ra extra <<<"$flags"
        advise 0 "${rows[@]}" -t tcp:eager_max=16 --json --traffic "$traffic" "${extra[@]}" \
            --mix 0:10,32:60,2k:15,5k:10,100k:4,1M:1
        every '.mix.messages == 100 and .mix.bytes == 1542016'
        every '.rounds[0].by_rank[0] | .messages > 0 and .bytes * 100 == .messages * 1542016'
    done
done

# By the library's own count, a size has its share of a round too short to hold it by chance.
exits 0 "$xport" advise -t tcp --mix 64:999,1M:1 --time 1ms --rounds 2 --wait sleep --json
every '.counters.sent_rendezvous * 1000 == ([.rounds[].messages] | add)'
advise 0 -t tcp --mix 64:9,64k:1 --goal tail --json
holds '.advice | .goal == "tail" and .ranking[0].figure.value > 0'

advise 0 "${rows[@]}" --mix 64:1
says 'loopback stands in' "$out"
[[ $(tail -1 "$out") =~ ^export\ XPORT=(tcp|ucx:tls=tcp)$ ]] || fail "no line to paste"
if [[ $XPORT_TEST_SPECS == *sm* ]]; then
    says 'ucx:tls=sm is not eligible' "$out"
    advise 4 -t ucx:tls=sm --mix 64:1
    says 'No candidate is eligible' "$out"
    advise 0 -t ucx:tls=sm --mix 64:1 --same-host
    says '^export XPORT=ucx:tls=sm$' "$out"
    advise 0 -t ucx:tls=sm --mix 64:1 --hosts here=127.0.0.1 --launcher 'env HOST={host}'
    says '^export XPORT=ucx:tls=sm$' "$out"
fi

# A row that fails costs only itself.
saved=$TEST_TMPDIR/advice.json
exits 3 env XPORT_FAULT=tcp:eager_max=16 "$rigged" advise -t tcp:eager_max=16 -t tcp --mix 64:1 \
    --rounds 2 --time 5ms --wait sleep -o "$saved"
says 'tcp:eager_max=16: rank . on .*signal 9'
holds '(.complete | not) and [.failures[].transport] == ["tcp:eager_max=16"]' "$saved"
holds '.advice.recommended == "tcp" and [.results[].rounds | length] == [2]' "$saved"

# Record, advise, and run with the advice.
table=$TEST_TMPDIR/sizes.csv
exits 0 env XPORT_RECORD="$table" tests/cli/plain_rpc tcp 64:3,65536:1 20
advise 0 "${rows[@]}" --mix "$table" --json
every '[.mix.sizes[] | select(.share > 0.1) | .size] == [64, 65536]'
exits 0 tests/cli/plain_rpc "$(jq -r .advice.recommended "$out")" 64:3,65536:1 20

refused() {
    advise 2 "${@:2}"
    says "$1"
}

refused 'give the sizes'
refused 'give the sizes' --mix 64:1 --mix-file "$table"
refused 'missing.csv' --mix-file missing.csv
refused 'no round trip' --mix 64:1 --traffic one-way --goal tail
refused 'cannot run a mix' --mix 64:1 -t floor-tcp
refused 'too rare' --mix 0:10000000,2G:1

# With no tie to break, it stops at its first look.
exits 0 "$xport" advise -t tcp --mix 64:1 --time 1ms --wait sleep --json
holds '.rounds == 15 and (.results[0].rounds | length) == 15 and (.advice.loose | not)'
