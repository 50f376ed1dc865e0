#!/bin/bash
# Times the flows of three-joins.yaml one at a time, on disk, and prints a digest of each result. It needs 7 GB in
# /var/tmp. Usage: tests/bench/three-joins.sh [FOLDER with users.csv and posts.csv]; WEIR names another program.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
weir=${WEIR:-$here/../../build/weir}
out=$(mktemp -d /var/tmp/weir-bench-XXXXXX)
data=$(realpath "${1:-$out}")
trap 'rm -rf "$out"' EXIT

run() {
    /usr/bin/time -f "$1: %e s, %M KB resident" "$weir" run "$here/three-joins.yaml" "$1" --quiet --memory 1GB \
        --set "data=$data" --set "out=$out"
}

digest_and_drop() {
    sqlite3 "$out/joined.db" 'SELECT count(*), sum(PostId % 97 * Reputation), sum(length(DisplayName)) FROM result'
    rm "$out/joined.db"
}

(($#)) || run generate
run sorts
digest_and_drop
run presort
run presorted
digest_and_drop
rm "$out"/*_sorted.csv
run stage
run in_database
digest_and_drop
