# Loading each file of an inbox into PostgreSQL exactly once
# Needs a server that the PG* variables lead to, and makes the tables orders and audit there. A run moves the files in
# inbox/ to archive/, so run a copy of this folder. docs/inbox.md builds it in the designer.
weir: 1
parameters:
  file: {type: text}
  since: {type: timestamp, value: "2000-01-01 00:00:00", keep: true}
  rows_read: {type: int}
  rows_rejected: {type: int}
  rows_loaded: {type: int}
  started: {type: timestamp}
connections:
  warehouse: {type: postgres}
jobs:
  inbox:
    tasks:
      prepare:
        type: sql
        connection: warehouse
        sql: >
          CREATE TABLE IF NOT EXISTS audit
          (file text, started timestamp, ended timestamp, read int, loaded int, rejected int)
      each_file:
        type: for_each
        files: inbox/*.csv
        set: {file: name}
        transaction: true
        after: prepare
        tasks:
          start: {type: set, set: {started: "@[System::Now]"}}
          load: {type: flow, flow: load, after: start}
          mark:
            type: sql
            connection: warehouse
            sql: SELECT coalesce(max("PlacedAt"), :since) AS latest FROM orders
            set: {since: latest}
            after: load
          audit:
            type: sql
            connection: warehouse
            sql: INSERT INTO audit VALUES (:file, :started, :[System::Now], :rows_read, :rows_loaded, :rows_rejected)
            after: mark
          archive: {type: file, action: move, from: "inbox/${file}", to: archive/, after: audit}
      tell:
        type: log
        message: "${file} was not loaded: ${System::ErrorDescription}"
        after: each_file.failed
      alert:
        type: command
        run: [sh, alert.sh, "${System::ErrorDescription}"]
        after: tell
flows:
  load:
    components:
      file:
        type: csv_source
        path: inbox/${file}
        columns: {OrderId: int, PlacedAt: timestamp, Customer: text, Amount: "decimal(18,2)"}
        null_values: [n/a]
        strict_types: true
      read: {type: row_count, input: file, set: rows_read}
      check:
        type: conditional_split
        input: read
        cases:
          invalid: ISNULL(PlacedAt) || ISNULL(Amount) || Amount < 0
          new: PlacedAt > @[since]
      rejected: {type: row_count, input: check.invalid, set: rows_rejected}
      rejects: {type: csv_destination, input: rejected, path: "rejects/${file}", keep_on_failure: true}
      loaded: {type: row_count, input: check.new, set: rows_loaded}
      orders: {type: db_destination, input: loaded, connection: warehouse, table: orders, mode: append}
