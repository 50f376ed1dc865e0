#!/bin/bash
# Times weir against psql's \copy in both directions, and the three joins of samples/postgres/three-joins.yaml,
# on a throwaway server. Usage: tests/bench/postgres.sh [POSTS [RUNS [copy|joins]]]; WEIR names another program.
set -euo pipefail
# shellcheck source=tests/bench/measure.sh
source "$(dirname "$0")/measure.sh"

posts=${1:-1700000}
runs=${2:-3}
suites=${3:-copy joins}
root=$(cd "$(dirname "$0")/../.." && pwd)
weir=$(realpath "${WEIR:-$root/build/weir}")
programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)

folder=$(mktemp -d /var/tmp/weir-bench-XXXXXX)
cd "$folder"
unset "${!PG@}"
export PGHOST=$folder PGUSER=postgres PGDATABASE=postgres PGOPTIONS=--client-min-messages=error

as_server=()
if ((EUID == 0)); then # PostgreSQL refuses to run as root
    chown nobody .
    as_server=(runuser -u nobody --)
fi
trap '"${as_server[@]}" "$programs/pg_ctl" -D data -m immediate stop >/dev/null || true; rm -rf "$folder"' EXIT
"${as_server[@]}" "$programs/initdb" -D data -U postgres -A trust -N -E UTF8 --locale=C >/dev/null
"${as_server[@]}" "$programs/pg_ctl" -D data -l log start >/dev/null \
    -o "-F -h '' -k $folder -c autovacuum=off -c max_wal_size=8GB -c wal_level=minimal -c max_wal_senders=0"

psql=("$programs/psql" -Xq -v ON_ERROR_STOP=1)
sql() { "${psql[@]}" -c "$1"; }

copy() {
    cat >copy.yaml <<END
weir: 1
connections: {db: {type: postgres}}
flows:
  make:
    components:
      posts:
        type: row_generator
        rows: $posts
        columns:
          Owner: skewed 1 to 250000
          Created: random 2010-01-01 00:00:00 to 2026-01-01 00:00:00
          Score: skewed 0 to 500
          Bounty: random 0.00 to 500.00 but NULL every 2
          Title: words 3 to 12
      out: {type: csv_destination, input: posts, path: posts.csv}
  load:
    components:
      posts:
        type: csv_source
        path: posts.csv
        columns: {Id: int, Owner: int, Created: timestamp, Score: int, Bounty: "decimal(9,2)"}
      out: {type: db_destination, input: posts, connection: db, table: posts}
  export:
    components:
      posts: {type: db_source, connection: db, table: posts}
      out: {type: csv_destination, input: posts, path: weir.csv}
END
    "$weir" run copy.yaml make
    "${psql[@]}" -c 'CREATE TABLE posts("Id" bigint, "Owner" bigint, "Created" timestamp, "Score" bigint,
                                        "Bounty" numeric(9,2), "Title" text)'
    measure 'CSV to table, psql' 'TRUNCATE posts' "${psql[@]}" -c '\copy posts FROM posts.csv CSV HEADER'
    measure 'CSV to table, weir' 'TRUNCATE posts' "$weir" run copy.yaml load
    measure 'table to CSV, psql' 'VACUUM posts' "${psql[@]}" -c '\copy posts TO psql.csv CSV HEADER'
    measure 'table to CSV, weir' 'VACUUM posts' "$weir" run copy.yaml export
    cmp psql.csv weir.csv
    cmp <(sort posts.csv) <(sort weir.csv)
}

joins() {
    sed "s/170000/$posts/; s/ 25000\\b/ $((posts * 5 / 34))/" "$root/samples/postgres/three-joins.yaml" >joins.yaml
    "$weir" run joins.yaml make-tables
    "${psql[@]}" -c VACUUM
    for flow in sorts ordered-sources pushdown; do
        measure "join, $flow" 'DROP TABLE IF EXISTS weir_answer' "$weir" run joins.yaml "$flow"
        "${psql[@]}" -At -c 'SELECT count(*), sum(hashtext(a::text)) FROM weir_answer a' >>digests
    done
    if (($(sort -u digests | wc -l) != 1)); then
        echo 'the joins disagree' >&2
        exit 1
    fi
}

printf '| %s posts | seconds | MB |\n| --- | --- | --- |\n' "$posts"
[[ $suites != *copy* ]] || copy
[[ $suites != *joins* ]] || joins
