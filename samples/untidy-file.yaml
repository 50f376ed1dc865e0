# Read a file as a spreadsheet saved it
# A supplier's price list has a title, semicolons, decimal commas, dotted dates, empty rows and a Windows encoding. The
# declared names find the header, and only the encoding and the name for NULL need a setting. The row whose price is
# "on request" goes to the error output, with its line and the cause.
weir: 1
flows:
  tidy:
    components:
      prices:
        type: csv_source
        path: data/supplier_prices.csv
        encoding: windows-1252
        columns: {Item: text, Price: "decimal(9,2)", Valid from: date}
        null_values: [n/a]
        on_error: redirect
      clean: {type: csv_destination, input: prices, path: out-prices.csv}
      rejects: {type: csv_destination, input: prices.error, path: out-rejected-prices.csv}
