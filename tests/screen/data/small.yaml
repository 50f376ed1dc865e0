weir: 1
flows:
  main:
    components:
      orders: {type: csv_source, path: orders.csv, columns: {OrderId: int, Quantity: int, Total: "decimal(9,2)"}}
      out: {type: csv_destination, input: orders, path: out.csv}
