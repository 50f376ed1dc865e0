weir: 1
parameters:
  least: "2"
connections:
  kept: {type: cache, path: kept.cache}
flows:
  fill:
    components:
      made: {type: row_generator, rows: 3}
      typed:
        type: derived_column
        input: made
        columns:
          Name: 'Id == 3 ? NULL(DT_WSTR,9) : "élan " + (DT_WSTR,9)Id'
          Price: (DT_NUMERIC,9,2)(Id * 1.25)
          Wide: (DT_NUMERIC,30,1)Id
          Share: (DT_R8)Id / 4
          Odd: Id % 2 == 1
          Day: (DT_DBDATE)"2026-01-31"
          At: (DT_DBTIME)"08:15:00"
          Seen: DATEADD("hh", Id, (DT_DBDATE)"2026-01-31")
      keep: {type: cache_transform, input: typed, connection: kept, keys: [Id]}
  use:
    buffer_rows: 100
    components:
      ids: {type: row_generator, rows: 4}
      wanted: {type: conditional_split, input: ids, cases: {enough: "Id >= (DT_I4)@[least]"}}
      find: {type: lookup, input: wanted.enough, connection: kept, keys: {Id: Id}, no_match: ignore}
      last_first: {type: sort, input: find, keys: [Id desc], note: a remark}
      out: {type: csv_destination, input: last_first, path: out.csv}
canvas:
  use: {ids: [4, 1]}
