# The Merge blowup
#
# Five million ordered rows pass a Lookup. A thousand miss, get a default, and rejoin in a Merge.
# Run it, and the Merge holds next to nothing. Switch to the SSIS scheduler and run it again: the
# thin branch never fills a buffer, so the Merge holds every row. The finding says how to cure it.
weir: 1
flows:
  load:
    components:
      orders:
        type: row_generator
        rows: 5000000
        id: OrderId
        columns:
          CustomerId: random 1 to 20000 but 0 every 5000
          Ordered: random 2026-01-01 to 2026-12-31
          Total: random 0.50 to 999.99
      customers:
        type: row_generator
        rows: 20000
        id: CustomerId
        columns:
          Name: words 1 to 2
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
        columns:
          Name: '"unknown"'
      merged:
        type: merge
        inputs: [customer.match, unknown]
      out:
        type: csv_destination
        input: merged
        path: out-merged.csv
        order: [OrderId]
