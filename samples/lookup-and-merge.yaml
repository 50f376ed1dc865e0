# Lookup, Derived Column and Merge
# Orders whose customer is unknown leave the Lookup by no_match, get a default name, and rejoin the rest in order.
# The Lookup tells the Merge how far it has got on both wires, so the Merge never piles up rows behind the thin one.
weir: 1
flows:
  name_orders:
    components:
      orders:
        type: csv_source
        path: data/orders.csv
        columns: {OrderId: int, CustomerId: int, Total: "decimal(9,2)"}
        is_sorted: true
        sort_key_position: {OrderId: 1}
      customers:
        type: csv_source
        path: data/customers.csv
        columns: {CustomerId: int}
      customer:
        type: lookup
        input: orders
        reference: customers
        keys: {CustomerId: CustomerId}
        columns: [Name]
        no_match: redirect
      unknown:
        type: derived_column
        input: customer.no_match
        columns: {Name: '"unknown"'}
      merged:
        type: merge
        inputs: [customer.match, unknown]
      out:
        type: csv_destination
        input: merged
        path: out-lookup-and-merge.csv
        order: [OrderId]
