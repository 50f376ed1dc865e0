# Orders taken by phone, with mistyped names and old prices
# Each product gets a row, its right spelling and the price that held on the day. Callers who are spelt in several ways
# become one, and those that the warehouse does not know yet are added to it.
# Afterwards: sqlite3 out-callers.db 'SELECT * FROM dim_caller'
weir: 1
connections:
  warehouse: {type: sqlite, path: out-callers.db}
flows:
  price:
    sql_before:
      warehouse: |
        DROP TABLE IF EXISTS dim_caller;
        CREATE TABLE dim_caller(CallerKey INTEGER PRIMARY KEY, Name TEXT UNIQUE, Inferred BOOLEAN);
        INSERT INTO dim_caller VALUES (1, 'Noor Haddad', FALSE);
    components:
      calls: {type: csv_source, path: data/phone_orders.csv, columns: {Day: date}}
      prices: {type: csv_source, path: data/price_changes.csv, columns: {Since: date, Price: "decimal(9,2)"}}
      callers: {type: fuzzy_grouping, input: calls, keys: [Caller], any_word_order: true, columns: {Name: Caller}}
      caller:
        type: lookup
        input: callers
        connection: warehouse
        table: dim_caller
        reference_columns: {CallerKey: int, Name: text, Inferred: bool}
        keys: {Name: Name}
        columns: [CallerKey]
        no_match: insert
        surrogate_key: CallerKey
        insert_values: {Inferred: true}
      items: {type: split_rows, input: caller, column: Products, delimiter: ";", trim: true, index_column: Line}
      tidy: {type: select, input: items, drop: [Caller, Group, Similarity, "tmp_*"], rename: {Heard: Products}}
      product: {type: fuzzy_lookup, input: tidy, reference: prices, keys: {Heard: Product}, columns: [Product]}
      price: {type: lookup, input: product, reference: prices, keys: {Product: Product}, as_of: {Day: Since}}
      out: {type: csv_destination, input: price, path: out-phone-orders.csv}
