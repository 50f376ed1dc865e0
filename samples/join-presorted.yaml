# A Merge Join on pre-sorted sources
# The same join as sort-and-join.yaml, from files that are already in order. With no Sort, rows stream through.
# is_sorted is verified as the file is read: swap two lines in one, and the run stops and names them.
weir: 1
flows:
  join:
    components:
      orders:
        type: csv_source
        path: data/orders_by_customer.csv
        columns: {OrderId: int, CustomerId: int, Ordered: date, Total: "decimal(9,2)"}
        is_sorted: true
        sort_key_position: {CustomerId: 1, OrderId: 2}
      customers:
        type: csv_source
        path: data/customers_by_id.csv
        columns: {CustomerId: int}
        is_sorted: true
        sort_key_position: {CustomerId: 1}
      joined:
        type: merge_join
        left: orders
        right: customers
        join: left
        keys: {CustomerId: CustomerId}
        right_columns: [Name, Country]
      out:
        type: csv_destination
        input: joined
        path: out-join-presorted.csv
