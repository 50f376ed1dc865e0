# Window, Top and Compare
# A Window numbers each customer's orders and keeps a running total, and a Top picks the two largest of each. Neither
# needs a Sort before it. The second flow finds what will change among the customers next month.
weir: 1
flows:
  spending:
    components:
      orders:
        type: csv_source
        path: data/orders.csv
        columns: {OrderId: int, CustomerId: int, Ordered: date, Quantity: int, Total: "decimal(9,2)"}
      history:
        type: window
        input: orders
        partition_by: [CustomerId]
        order_by: [Ordered]
        columns:
          Nth: row_number()
          Spent: sum(Total)
          NextOrder: lead(Ordered)
      recent:
        type: window
        input: history
        partition_by: [CustomerId]
        order_by: [Ordered]
        frame: 2
        columns: {RecentPrice: avg(Total / Quantity)}
      usual:
        type: window
        input: recent
        partition_by: [CustomerId]
        columns: {Usual: median(Total), Products: string_agg(ProductId)}
      largest:
        type: top
        input: usual
        partition_by: [CustomerId]
        order_by: [Total desc]
        rows: 2
      out: {type: csv_destination, input: largest, path: out-largest.csv}
  changes:
    components:
      now: {type: csv_source, path: data/customers.csv, columns: {CustomerId: int}}
      next: {type: csv_source, path: data/customers_next_month.csv, columns: {CustomerId: int}}
      compared: {type: compare, old: now, new: next, keys: [CustomerId]}
      added: {type: csv_destination, input: compared.added, path: out-added.csv}
      changed: {type: csv_destination, input: compared.changed, path: out-changed.csv}
