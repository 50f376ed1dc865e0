weir: 1
flows:
  main:
    components:
      orders: {type: csv_source, path: orders.csv, columns: {Total: float}, group: read}
      customers: {type: csv_source, path: customers.csv, group: read}
      named: {type: lookup, input: orders, reference: customers, keys: {CustomerId: CustomerId}, no_match: ignore}
      large: {type: part, inputs: [named], path: large-orders.yaml}
      all: {type: union_all, inputs: [large.smaller, large], group: write}
      out: {type: csv_destination, input: all, path: out.csv, group: write}
