# Stage, index, then join in the database
# Both files are loaded as they are. sql_after indexes the smaller table and joins the two, in the same transaction,
# so a failure leaves neither staging tables nor half a result. The second flow exports the totals.
weir: 1
connections:
  warehouse: {type: sqlite, path: out-staging.db}
flows:
  stage:
    components:
      customers: {type: csv_source, path: data/customers.csv, columns: {CustomerId: int}}
      orders: {type: csv_source, path: data/orders.csv, columns: {CustomerId: int, Total: "decimal(9,2)"}}
      stage_customers: {type: db_destination, input: customers, connection: warehouse, table: stage_customers}
      stage_orders: {type: db_destination, input: orders, connection: warehouse, table: stage_orders}
    sql_after:
      warehouse: |
        CREATE UNIQUE INDEX stage_customer_ids ON stage_customers(CustomerId);
        CREATE TABLE IF NOT EXISTS sales_by_country(Country TEXT, Orders INTEGER, Total DECIMAL(12,2));
        DELETE FROM sales_by_country;
        INSERT INTO sales_by_country
          SELECT Country, count(*), round(sum(Total), 2)
          FROM stage_orders JOIN stage_customers USING (CustomerId) GROUP BY Country;
        DROP TABLE stage_orders;
        DROP TABLE stage_customers;
  export:
    components:
      totals:
        type: db_source
        connection: warehouse
        table: sales_by_country
        columns: {Country: text, Orders: int, Total: "decimal(12,2)"}
        order_by: [Total desc, Country]
      out: {type: csv_destination, input: totals, path: out-sales-by-country.csv}
