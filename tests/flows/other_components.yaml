# The components that no sample has, for the fault sweep.
weir: 1
flows:
  write:
    components:
      rows: {type: row_generator, rows: 30, columns: {Size: random 1 to 9}}
      some: {type: percentage_sampling, input: rows, percent: 50, seed: 1}
      few: {type: row_sampling, input: some.unselected, rows: 5, seed: 1}
      both: {type: union_all, inputs: [some.selected, few.selected]}
      ordered: {type: sort, input: both, keys: [Id]}
      book: {type: xlsx_destination, input: ordered, path: out-book.xlsx}
  read:
    components:
      book: {type: xlsx_source, path: out-book.xlsx, columns: {Id: text, Size: text}}
      typed: {type: data_conversion, input: book, columns: {Size: int}}
      sizes: {type: select, input: typed, columns: [Size]}
      counted: {type: row_count, input: sizes}
      out: {type: csv_destination, input: counted, path: out-sizes.csv}
