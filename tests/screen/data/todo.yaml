weir: 1
parameters: {n: {type: int, value: 1}}
jobs:
  main:
    tasks:
      count: {type: placeholder, writes: [n]}
      load: {type: flow, flow: load, after: count}
flows:
  load:
    components:
      rows: {type: row_generator, rows: 3}
      judge:
        type: placeholder
        inputs: [rows]
        outputs: {big: input, small: input}
        columns: {Big: bool}
        source: Row.Big = vars.Size > 3;
      out: {type: csv_destination, input: judge.small, path: out.csv, todo: Ask where this goes.}
      make: {type: placeholder, outputs: {made: own}, columns: {N: int}}
      made: {type: csv_destination, input: make.made, path: made.csv}
