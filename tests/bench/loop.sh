#!/bin/bash
# Times a job that reads, writes and archives each of many small files, in a transaction for each. It runs in /dev/shm,
# where an fsync costs nothing. Usage: tests/bench/loop.sh [FILES...]; WEIR names another program.
set -euo pipefail

weir=${WEIR:-$(cd "$(dirname "$0")" && pwd)/../../build/weir}
folder=$(mktemp -d /dev/shm/weir-bench-XXXXXX)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cat >loop.yaml <<'YAML'
weir: 1
parameters: {file: {type: text}, rows: {type: int}, total: {type: int, value: 0}, expected: {type: int}}
jobs:
  loop:
    tasks:
      files:
        type: for_each
        files: inbox/*.csv
        set: {file: name}
        transaction: true
        tasks:
          load: {type: flow, flow: load}
          add: {type: set, set: {total: "@[total] + @[rows]"}}
          archive: {type: file, action: move, from: "inbox/${file}", to: archive/}
      verify: {type: fail, when: "@[total] != @[expected]", message: "${total} rows were loaded"}
flows:
  load:
    components:
      source: {type: csv_source, path: "inbox/${file}", columns: {Id: int, Total: "decimal(9,2)"}}
      counted: {type: row_count, input: source, set: rows}
      out: {type: csv_destination, input: counted, path: "out/${file}"}
YAML

(($#)) || set -- 1000 10000
for files; do
    rm -rf inbox archive out
    mkdir inbox
    for ((i = 0; i < files; i++)); do
        printf 'Id,Total\n%d,1.50\n%d,2.50\n' "$i" "$i" >"inbox/$i.csv"
    done
    WEIR_HISTORY=off /usr/bin/time -o time -f '%e %U %S %M' "$weir" run loop.yaml --quiet --set "expected=$((2 * files))"
    awk -v files="$files" '{ printf "%d files: %.2f ms a turn, %.2f ms of CPU, %d KB resident\n",
                                    files, 1000 * $1 / files, 1000 * ($2 + $3) / files, $4 }' time
done
