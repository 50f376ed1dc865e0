# For the fault sweep, in a build that has the Parquet module.
weir: 1
flows:
  write:
    components:
      numbers: {type: row_generator, rows: 40}
      made:
        type: derived_column
        input: numbers
        columns: {Code: 'Id == 7 ? "x" : (DT_WSTR,9)Id', Day: '(DT_DBDATE)"2026-01-31"'}
      out: {type: parquet_destination, input: made, path: out-made.parquet, order: [Id]}
  read:
    components:
      back: {type: parquet_source, path: out-made.parquet, columns: {Code: int}, on_error: redirect}
      good: {type: csv_destination, input: back, path: out-good.csv}
      bad: {type: csv_destination, input: back.error, path: out-bad.csv}
