# shellcheck shell=bash
# For a script that sets `runs`, and defines `sql STATEMENTS` for its server.

# measure LABEL SQL COMMAND...: prints the best of the runs. The SQL, run before each, is not timed.
measure() {
    local label=$1 before=$2
    shift 2
    rm -f times
    for ((run = 0; run < ${runs:?}; run++)); do
        sql "$before"
        /usr/bin/time -a -o times -f '%e %M' "$@" >output
    done
    sort -n times | awk -v label="$label" 'NR == 1 { printf "| %s | %.2f | %.0f |\n", label, $1, $2 / 1024 }'
}
