# Many files, compressed and fixed-width
# The first flow writes the same rows as gzip, and as zstd in UTF-16 with tabs. The second reads both through one
# pattern, notes the file that each row came from, and writes fixed-width text, which the third reads back.
weir: 1
flows:
  scatter:
    components:
      stock:
        type: row_generator
        rows: 1000
        id: Sku
        columns:
          Count: random 0 to 500
          Shelf: one of north|south|east|west
      gzip: {type: csv_destination, input: stock, path: out-stock-1.csv.gz}
      zstd: {type: csv_destination, input: stock, path: out-stock-2.tsv.zst, delimiter: tab, encoding: utf-16}
  gather:
    components:
      stock:
        type: csv_source
        path: out-stock-*
        columns: {Sku: int, Count: int, Shelf: text}
        file_name_column: File
      fixed:
        type: fixed_width_destination
        input: stock
        path: out-fixed.txt
        widths: &widths {Sku: 6, Count: 4, Shelf: 6, File: 20}
  read_back:
    components:
      stock: {type: fixed_width_source, path: out-fixed.txt, widths: *widths, columns: {Sku: int, Count: int}}
      out: {type: csv_destination, input: stock, path: out-all-stock.csv}
