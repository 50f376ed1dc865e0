# Sort + Sort + Merge Join
# A Merge Join needs both inputs ordered by its keys. These files are not, so each passes a Sort first.
# A Sort is blocking: it holds every row until the last has come. Compare join-presorted.yaml.
weir: 1
flows:
  join:
    components:
      orders:
        type: csv_source
        path: data/orders.csv
        columns: {OrderId: int, CustomerId: int, Ordered: date, Total: "decimal(9,2)"}
      customers:
        type: csv_source
        path: data/customers.csv
        columns: {CustomerId: int}
      orders_sorted:
        type: sort
        input: orders
        keys: [CustomerId, OrderId]
      customers_sorted:
        type: sort
        input: customers
        keys: [CustomerId]
      joined:
        type: merge_join
        left: orders_sorted
        right: customers_sorted
        join: left  # keeps the three orders whose customer is unknown
        keys: {CustomerId: CustomerId}
        right_columns: [Name, Country]
      out:
        type: csv_destination
        input: joined
        path: out-sort-and-join.csv
