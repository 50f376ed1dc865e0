# Tables to map and to load, and a source that has lost the column Town
weir: 1
connections:
  shop: {type: sqlite, path: shop.db}
flows:
  main:
    components:
      people: {type: csv_source, path: customers.csv, columns: {CustomerId: int}}
      changes: {type: slowly_changing_dimension, input: people, connection: shop, table: towns, keys: {CustomerId: CustomerId}}
      copy: {type: db_destination, input: people, connection: shop, table: fresh}
      moved: {type: csv_source, path: customers.csv, columns: {CustomerId: int, Name: text, Town: text}}
      sorted: {type: sort, input: moved, keys: [Town]}
      towns: {type: db_destination, input: sorted, connection: shop, table: towns, mode: append}
