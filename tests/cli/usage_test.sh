#!/bin/bash
# Help, and the refusal of bad input.
# shellcheck source=tests/cli/common.sh
source tests/cli/common.sh

# refuses MESSAGE ARGUMENT...
refuses() {
    exits 2 "$xport" "${@:2}"
    says "$1"
    [[ ! -s $out ]] || fail "a refusal wrote to stdout"
}

exits 0 "$xport" --version
says '^xport [0-9]' "$out"
exits 0 "$xport" --help
says compare "$out"
exits 0 "$xport" run --help
says '--wait auto.spin.sleep' "$out"
exits 0 "$xport" options verbs
says 'srq=' "$out"
exits 0 "$xport" options --markdown
diff "$out" docs/options.md || fail "run: xport options --markdown >docs/options.md"

refuses usage
refuses "no command 'walk'" walk
refuses bistream run
refuses bistream run pongping
refuses 'not expected' run stream stream
refuses 'try --rounds' run stream --ruonds 3
refuses 'given twice' run stream --rounds 1 --rounds 2
refuses 'from 1 to' run stream --rounds -1
refuses 'from 1 to' run stream --rounds
refuses 'to 2G' run stream --sizes 3G
refuses 'at most 2 ranks' run pingpong --ranks 3
refuses 'no use for --batch' run pingpong --batch 8
refuses eager_max run stream -t tcp:eager_mux=1
refuses 'A is given twice' regress --base tcp --new tcp --new-env A=1 --new-env A=2
refuses 'is a percentage' regress old.json new.json --threshold 0x10
refuses 'two result files' regress --base tcp --new tcp --drift 1%
refuses "no flag 'address'" doctor --address 1.2.3.4.5
refuses smoke compare -t smoke
refuses smoke options smoke
refuses 'cannot write' run stream -o "$TEST_TMPDIR/missing/file"
refuses 'directory' run stream -o "$TEST_TMPDIR"
