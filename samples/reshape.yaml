# Pivot, Unpivot and Term Lookup
# A Pivot turns rows into columns. It needs the rows of each set together, so a Sort comes first; and one row for each
# cell, so an Aggregate comes before that. Unpivot turns the columns back into rows.
# The second flow counts which categories the product names mention.
weir: 1
flows:
  teas:
    components:
      orders:
        type: csv_source
        path: data/orders.csv
        columns: {CustomerId: int, ProductId: int, Quantity: int}
      bought:
        type: aggregate
        input: orders
        group_by: [CustomerId, ProductId]
        columns: {Quantity: sum(Quantity)}
      by_customer:
        type: sort
        input: bought
        keys: [CustomerId]
      wide:
        type: pivot
        input: by_customer
        set_keys: [CustomerId]
        pivot_key: ProductId
        value: Quantity
        columns: {Green: 101, Black: 102, Mint: 103}
        skip_unmatched: true  # the other products
      long:
        type: unpivot
        input: wide
        columns: [Green, Black, Mint]
        key_column: Tea
        value_column: Quantity
      wide_out: {type: csv_destination, input: wide, path: out-teas-wide.csv}
      long_out: {type: csv_destination, input: long, path: out-teas-long.csv}
  mentions:
    components:
      products: {type: csv_source, path: data/products.csv}
      found:
        type: term_lookup
        input: products
        search: Product
        carry: [Product]
        reference: products
        term: Category
      out: {type: csv_destination, input: found, path: out-mentions.csv}
