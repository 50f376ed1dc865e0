#!/bin/bash
# Times weir against LOAD DATA and the mariadb client, on a throwaway server.
# Usage: tests/bench/mariadb.sh [POSTS [RUNS]]; WEIR names another program.
set -euo pipefail
# shellcheck source=tests/bench/measure.sh
source "$(dirname "$0")/measure.sh"

posts=${1:-1000000}
runs=${2:-3}
weir=$(realpath "${WEIR:-$(dirname "$0")/../../build/weir}")

folder=$(mktemp -d /var/tmp/weir-bench-XXXXXX)
cd "$folder"
options=(--no-defaults --datadir="$folder/data" --innodb-buffer-pool-size=512M)
mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal >log 2>&1
/usr/sbin/mariadbd "${options[@]}" --tmpdir="$folder" --socket="$folder/socket" --skip-networking \
    --user="$(id -un)" >log 2>&1 &
server=$!
trap 'kill -9 "$server"; wait 2>/dev/null; rm -rf "$folder"' EXIT
until [[ -S socket ]]; do
    kill -0 "$server"
    sleep 0.1
done
client=(mariadb --no-defaults --default-character-set=utf8mb4 -u root -N -S "$folder/socket" --local-infile test)
sql() { "${client[@]}" -e "$1"; }

cat >copy.yaml <<END
weir: 1
connections:
  db: {type: odbc, user: root, connection_string: "Driver={MariaDB Unicode};Socket=$folder/socket;Database=test"}
flows:
  make:
    components:
      posts:
        type: row_generator
        rows: $posts
        columns:
          Owner: skewed 1 to 250000
          Created: random 2010-01-01 00:00:00 to 2026-01-01 00:00:00
          Score: cycle 1 to 500 but 0 every 10000
          Bounty: random 0.00 to 500.00
          Title: words 3 to 12
      out: {type: csv_destination, input: posts, path: posts.csv}
  load:
    components:
      posts: &posts
        type: csv_source
        path: posts.csv
        columns: {Id: int, Owner: int, Created: timestamp, Score: int, Bounty: "decimal(9,2)"}
      out: {type: db_destination, input: posts, connection: db, table: posts}
  upsert:
    components:
      posts: *posts
      out: {type: db_destination, input: posts, connection: db, table: posts, mode: upsert, keys: [Id]}
  redirect:
    components:
      posts: *posts
      out: {type: db_destination, input: posts, connection: db, table: scored, on_error: redirect}
      refused: {type: csv_destination, input: out.error, path: refused.csv}
  export:
    components:
      posts: {type: db_source, connection: db, table: posts}
      out: {type: csv_destination, input: posts, path: weir.csv}
END
"$weir" run copy.yaml make
"${client[@]}" -e 'CREATE TABLE posts(Id bigint PRIMARY KEY, Owner bigint, Created datetime, Score bigint,
                                      Bounty decimal(9,2), Title varchar(200)) CHARSET utf8mb4;
                   CREATE TABLE scored LIKE posts; ALTER TABLE scored ADD CHECK (Score > 0)'

printf '| %s posts | seconds | MB |\n| --- | --- | --- |\n' "$posts"
measure 'CSV to table, LOAD DATA' 'TRUNCATE posts' "${client[@]}" -e "LOAD DATA LOCAL INFILE 'posts.csv' INTO TABLE posts
    FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' IGNORE 1 LINES"
measure 'CSV to table, weir' 'TRUNCATE posts' "$weir" run copy.yaml load
measure 'the same, with 1 row in 10,000 redirected' 'TRUNCATE scored' "$weir" run copy.yaml redirect
measure 'upsert, half of it new' "DELETE FROM posts WHERE Id % 2; UPDATE posts SET Owner = 0" "$weir" run copy.yaml upsert
measure 'table to text, mariadb' 'DO 0' "${client[@]}" --quick -e 'SELECT * FROM posts'
measure 'table to CSV, weir' 'DO 0' "$weir" run copy.yaml export
cmp posts.csv weir.csv
(($(wc -l <refused.csv) == posts / 10000 + 1))
