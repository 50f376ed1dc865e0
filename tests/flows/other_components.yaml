# The components that no sample has, for the fault sweep.
weir: 1
parameters: {count: {type: int}, last: {type: int}}
flows:
  write:
    components:
      rows: {type: row_generator, rows: 30, columns: {Size: random 1 to 9}}
      some: {type: percentage_sampling, input: rows, percent: 50, seed: 1}
      few: {type: row_sampling, input: some.unselected, rows: 5, seed: 1}
      both: {type: union_all, inputs: [some.selected, few.selected]}
      ordered: {type: sort, input: both, keys: [Id]}
      book: {type: xlsx_destination, input: ordered, path: out-book.xlsx}
  append:
    components:
      rows: {type: row_generator, rows: 2}
      book: {type: xlsx_destination, input: rows, path: out-book.xlsx, append: true}
  read:
    components:
      book: {type: xlsx_source, path: out-book.xlsx, range: Sheet1, columns: {Id: text, Size: text}}
      typed: {type: data_conversion, input: book, columns: {Size: int}}
      sizes: {type: select, input: typed, columns: [Size]}
      counted: {type: row_count, input: sizes, set: count}
      last: {type: aggregate, input: sizes, columns: {Size: max(Size)}}
      remember: {type: variable_destination, input: last, set: {last: Size}}
      out: {type: csv_destination, input: counted, path: out-sizes.csv}
  export:
    components:
      rows: {type: row_generator, rows: 3}
      named: {type: derived_column, input: rows, columns: {File: '"out-" + (DT_WSTR,1)(Id % 2) + ".txt"'}}
      files: {type: export_column, input: named, path_column: File, column: File, encoding: utf-16, if_exists: replace}
  import:
    components:
      rows: {type: row_generator, rows: 3}
      named: {type: derived_column, input: rows, columns: {File: '"out-" + (DT_WSTR,1)(Id % 2) + ".txt"'}}
      files: {type: import_column, input: named, path_column: File, encoding: utf-16}
      out: {type: csv_destination, input: files, path: out-contents.csv}
  script:
    components:
      rows: {type: row_generator, rows: 5}
      twice:
        type: script
        input: rows
        columns: {Half: "decimal(9,1)"}
        on_error: redirect
        code: |
          function on_row(row)
            row.Half = decimal(row.Id) / 2
            emit(row)
            assert(row.Id ~= 3, "three")
            emit(row)
          end
      out: {type: csv_destination, input: twice, path: out-script.csv}
      bad: {type: csv_destination, input: twice.error, path: out-script-errors.csv}
