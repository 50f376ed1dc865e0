# A customer dimension, kept over two loads
# A new name is a correction, and overwrites the old one in every version (type 1). A move is history: it ends the
# current row and starts another (type 2). A customer's date of joining must never change.
# Afterwards: sqlite3 out-dimension.db 'SELECT * FROM dim_customer WHERE CustomerId IN (2, 5, 21)'
weir: 1
parameters:
  first_day: "2026-01-01"
  second_day: "2026-02-01"
connections:
  warehouse: {type: sqlite, path: out-dimension.db}
flows:
  first-load:
    sql_before:
      warehouse: |
        DROP TABLE IF EXISTS dim_customer;
        CREATE TABLE dim_customer(
          CustomerKey INTEGER PRIMARY KEY, CustomerId INTEGER NOT NULL, Name TEXT, City TEXT, Country TEXT,
          Joined DATE, ValidFrom DATE NOT NULL, ValidTo DATE);
        CREATE UNIQUE INDEX current_customer ON dim_customer(CustomerId) WHERE ValidTo IS NULL;
    components:
      customers:
        type: csv_source
        path: data/customers_by_id.csv
        columns: &columns {CustomerId: int, Joined: date}
      dated: {type: derived_column, input: customers, columns: {ValidFrom: "(DT_DBDATE)@[first_day]"}}
      insert: {type: db_destination, input: dated, connection: warehouse, table: dim_customer}
  second-load:
    components:
      customers:
        type: csv_source
        path: data/customers_next_month.csv
        columns: *columns
        is_sorted: true
        sort_key_position: {CustomerId: 1}
      changes:
        type: slowly_changing_dimension
        input: customers
        connection: warehouse
        table: dim_customer
        reference_columns: {CustomerId: int, Name: text, City: text, Country: text, Joined: date}
        keys: {CustomerId: CustomerId}
        changing: [Name]
        historical: [City, Country]
        fixed: [Joined]
        current_where: ValidTo IS NULL
      rename:
        type: sql_command
        input: changes.changing
        connection: warehouse
        sql: UPDATE dim_customer SET Name = :Name WHERE CustomerId = :CustomerId
      expire:
        type: sql_command
        input: changes.historical
        connection: warehouse
        sql: >
          UPDATE dim_customer SET Name = :Name, ValidTo = coalesce(ValidTo, :second_day)
          WHERE CustomerId = :CustomerId
      versions: {type: merge, inputs: [changes.new, expire]}
      dated: {type: derived_column, input: versions, columns: {ValidFrom: "(DT_DBDATE)@[second_day]"}}
      insert: {type: db_destination, input: dated, connection: warehouse, table: dim_customer, mode: append}
