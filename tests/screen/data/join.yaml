# Orders with their customers
weir: 1
flows:
  main:
    components:
      orders:
        type: csv_source
        path: orders_by_customer.csv # in order already
        columns: {OrderId: int, CustomerId: int, Total: "decimal(9,2)"}
        is_sorted: true
        sort_key_position: {CustomerId: 1}
      people:
        type: csv_source
        path: customers.csv
        columns: {CustomerId: int}
      sorted: {type: sort, input: people, keys: [CustomerId]}
      joined: {type: merge_join, left: orders, right: sorted, keys: {CustomerId: CustomerId}}
      out: {type: csv_destination, input: joined, path: out.csv}
