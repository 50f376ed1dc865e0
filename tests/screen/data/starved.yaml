weir: 1
flows:
  main:
    components:
      orders: {type: row_generator, rows: 1000000, columns: {CustomerId: random 1 to 20 but 0 every 5000}}
      people: {type: csv_source, path: customers.csv, columns: {CustomerId: int}}
      customer: {type: lookup, input: orders, reference: people, keys: {CustomerId: CustomerId}, columns: [Name], no_match: redirect}
      unknown: {type: derived_column, input: customer.no_match, columns: {Name: '"unknown"'}}
      merged: {type: merge, inputs: [customer.match, unknown]}
      out: {type: csv_destination, input: merged, path: out.csv}
