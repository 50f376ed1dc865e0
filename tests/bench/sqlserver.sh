#!/bin/bash
# Times weir against freebcp in both directions, and an upsert against a plain load, in a table named weir_bench.
# Usage: tests/bench/sqlserver.sh [ROWS [RUNS]]; WEIR names another program. It needs freetds-bin, and a server:
#   WEIR_TEST_SQLSERVER='Server=host,1433;Database=test;User ID=me;Password=secret'
# Neither tool verifies its certificate, and freebcp has the password on its command line.
set -euo pipefail

rows=${1:-1000000}
runs=${2:-3}
root=$(cd "$(dirname "$0")/../.." && pwd)
weir=$(realpath "${WEIR:-$root/build/weir}")
: "${WEIR_TEST_SQLSERVER:?names the server; see the top of this script}"

setting() { sed -nE "s/^(.*;)? *$1=([^;]*).*/\\2/Ip" <<<"$WEIR_TEST_SQLSERVER"; }
server=$(setting Server) database=$(setting Database) user=$(setting 'User ID') password=$(setting Password)
[[ $server == *,* ]] || server=${server:?is missing from WEIR_TEST_SQLSERVER},1433

folder=$(mktemp -d /var/tmp/weir-bench-XXXXXX)
cd "$folder"
unset "${!TDS@}"
export FREETDSCONF=$folder/freetds.conf BENCH_PASSWORD=$password
printf '[bench]\nhost = %s\nport = %s\ntds version = 7.4\nclient charset = UTF-8\n' "${server%,*}" "${server#*,}" >freetds.conf
login=(-S bench -D "$database" -U "$user" -P "$password")

sql() { printf '%s\ngo\n' "$1" | tsql -o qfh "${login[@]}" 2>/dev/null; }
trap 'sql "DROP TABLE weir_bench"; rm -rf "$folder"' EXIT

# measure LABEL SQL COMMAND...: prints the best of the runs. The SQL, run before each, is not timed.
measure() {
    local label=$1 before=$2
    shift 2
    rm -f times
    for ((run = 0; run < runs; run++)); do
        sql "$before"
        /usr/bin/time -q -a -o times -f '%e %M %U %S' "$@" >log 2>&1 || [[ $1 == freebcp ]] || { cat log >&2 && exit 1; }
    done
    sort -n times | awk -v label="$label" -v stored="$(sql 'SELECT count(*) FROM weir_bench')" \
        'NR == 1 { printf "| %s | %.2f | %.2f | %.0f | %d |\n", label, $1, $3 + $4, $2 / 1024, stored }'
}

cat >bench.yaml <<END
weir: 1
parameters: {file: all.csv}
connections:
  db: {type: sqlserver, host: "$server", database: "$database", user: "$user", password: "\${env:BENCH_PASSWORD}",
       encryption: optional}
flows:
  make:
    components:
      posts:
        type: row_generator
        rows: $rows
        columns:
          Owner: skewed 1 to 250000
          Created: random 2010-01-01 00:00:00 to 2026-01-01 00:00:00
          Score: skewed 0 to 500
          Bounty: random 0.00 to 500.00 but NULL every 2
          Title: words 3 to 12
      out: {type: csv_destination, input: posts, path: all.csv}
END
for mode in append upsert; do
    cat >>bench.yaml <<END
  $mode:
    components:
      posts:
        type: csv_source
        path: \${file}
        columns: {Id: int, Owner: int, Created: timestamp, Score: int, Bounty: "decimal(9,2)"}
      out: {type: db_destination, input: posts, connection: db, table: weir_bench, mode: $mode, keys: [Id]}
END
done
cat >>bench.yaml <<END
  export:
    components:
      posts: {type: db_source, connection: db, table: weir_bench}
      out: {type: csv_destination, input: posts, path: weir.csv}
END
"$weir" run -q bench.yaml make
tail -n +2 all.csv >bare.csv
head -n $((rows / 5 + 1)) all.csv >fifth.csv
sql 'CREATE TABLE weir_bench (Id int NOT NULL PRIMARY KEY, Owner int, Created datetime, Score int, Bounty money, Title nvarchar(200))'

# Babelfish ends a load of freebcp's with an error, and loses its last rows. The count shows that.
empty='TRUNCATE TABLE weir_bench'
printf '| %s rows | seconds | CPU | MB | rows stored |\n| --- | --- | --- | --- | --- |\n' "$rows"
measure 'load, freebcp' "$empty" freebcp weir_bench in bare.csv -c -t , -b "$rows" -h CHECK_CONSTRAINTS "${login[@]}"
measure 'load, weir' "$empty" "$weir" run bench.yaml append
measure 'read, freebcp' '' freebcp weir_bench out freebcp.csv -c -t , "${login[@]}"
measure 'read, weir' '' "$weir" run bench.yaml export
cmp <(cut -d , -f 1-4,6 all.csv | sort) <(cut -d , -f 1-4,6 weir.csv | sort)
measure 'a fifth, loaded' "$empty" "$weir" run bench.yaml append --set file=fifth.csv
measure 'a fifth, upserted as new rows' "$empty" "$weir" run bench.yaml upsert --set file=fifth.csv
measure 'a fifth, upserted onto itself' '' "$weir" run bench.yaml upsert --set file=fifth.csv
