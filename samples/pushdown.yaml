# Pushdown
# The first flow fills two tables. The second totals them by region and month inside the database, as a single
# INSERT ... SELECT. The third adds a function that SQL lacks, so the engine takes over from there. Compare them with
# `weir explain samples/pushdown.yaml`, and see the SQL with `weir sql samples/pushdown.yaml totals`.
weir: 1
connections:
  shop: {type: sqlite, path: out-pushdown.db}
flows:
  load:
    components:
      new_stores:
        type: row_generator
        rows: 200
        id: StoreId
        columns:
          Region: one of north|south|east|west
      stores: {type: db_destination, input: new_stores, connection: shop, table: stores, mode: replace}
      numbers: {type: row_generator, rows: 20000, id: SaleId}
      new_sales:
        type: derived_column
        input: numbers
        columns:
          StoreId: SaleId * 37 % 200 + 1
          Day: (DT_DBDATE)DATEADD("day", SaleId % 90, (DT_DBDATE)"2026-01-01")
          Amount: (DT_NUMERIC,9,2)(SaleId * 13 % 5000 / 100.0)
      sales: {type: db_destination, input: new_sales, connection: shop, table: sales, mode: replace}
  totals:
    pushdown: true
    components:
      sales: {type: db_source, connection: shop, table: sales}
      store: {type: lookup, input: sales, connection: shop, table: stores, keys: {StoreId: StoreId}, columns: [Region]}
      dated: {type: derived_column, input: store, columns: {Month: MONTH(Day)}}
      totals:
        type: aggregate
        input: dated
        group_by: [Region, Month]
        columns: {Sales: count(*), Amount: sum(Amount)}
      out: {type: db_destination, input: totals, connection: shop, table: totals, mode: replace}
  largest:
    pushdown: true
    components:
      sales: {type: db_source, connection: shop, table: sales}
      size: {type: conditional_split, input: sales, cases: {large: Amount >= 49.90}}
      sorted: {type: sort, input: size.large, keys: [Day, SaleId]}
      worded: {type: derived_column, input: sorted, columns: {Day: 'FORMATDATE(Day, "ddd d MMM")'}}
      out: {type: csv_destination, input: worded, path: out-largest-sales.csv}
