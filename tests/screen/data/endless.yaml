# It runs for far longer than any test.
weir: 1
flows:
  main:
    components:
      numbers: {type: row_generator, rows: 1000000000000}
      counted: {type: row_count, input: numbers}
