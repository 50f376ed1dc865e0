# A warehouse's night: XML, JSON and fixed-width feeds, loaded a day at a time and exactly once
# A run moves each folder of inbox/ to archive/, so run a copy of this folder. docs/nightly.md goes through it.
weir: 1
parameters:
  root: .
  day: {type: date}
  feeds: ${root}/inbox/${day}
  warehouse: ${root}/warehouse
jobs:
  nightly:
    tasks:
      days:
        type: for_each
        folders: ${root}/inbox/*
        set: {day: name}
        transaction: true
        tasks:
          customers: {type: flow, flow: customers}
          products: {type: flow, flow: products}
          sales: {type: flow, flow: sales, after: [customers, products]}
          archive: {type: file, action: move, from: "${feeds}", to: "${root}/archive/", after: sales}
flows:
  customers:
    components:
      versions: &customers
        type: csv_source
        path: ${warehouse}/customers.csv
        columns:
          CustomerId: int
          ValidFrom: timestamp
          ValidTo: timestamp
          Name: text
          City: text
          Country: text
          Tier: int
          Active: bool
        if_missing: empty
      actions:
        type: xml_source
        path: ${feeds}/customers.xml
        rows: Actions/Action
        columns: {CustomerId: int, ValidFrom: timestamp, Tier: int}
        paths:
          CustomerId: Customer/@id
          ValidFrom: "@at"
          Action: "@type"
          Name: Customer/Name
          City: Customer/Address/City
          Country: Customer/Address/Country
          Tier: Customer/@tier
        missing_columns: fill
      changes: {type: derived_column, input: actions, columns: {Active: Action != "CLOSE"}}
      all: {type: union_all, inputs: [versions, changes], fill_missing: true}
      history:
        type: window
        input: all
        partition_by: [CustomerId]
        order_by: [ValidFrom]
        columns:
          ValidTo: lead(ValidFrom)
          Name: fill_down(Name)
          City: fill_down(City)
          Country: fill_down(Country)
          Tier: fill_down(Tier)
      stored: {type: select, input: history, drop: [Action]}
      save: {type: csv_destination, input: stored, path: "${warehouse}/customers.csv"}
  products:
    components:
      catalog:
        type: record_source
        path: ${feeds}/products.txt
        records:
          start: HDR, Day 8
          products: PRD, Sku 8, Category 12, Name 30
          prices: PRC, Sku 8, ValidFrom 14, Price 9
          end: TRL, Count 9
        columns: {ValidFrom: timestamp, Price: int}
        header: start
        trailer: end
        count_column: Count
      save_products: {type: csv_destination, input: catalog.products, path: "${warehouse}/products.csv", append: true}
      from_cents: {type: derived_column, input: catalog.prices, columns: {Price: Price * 0.01}}
      save_prices: {type: csv_destination, input: from_cents, path: "${warehouse}/prices.csv", append: true}
  sales:
    components:
      orders:
        type: json_source
        path: ${feeds}/orders.jsonl
        expand: /lines
        index_column: Line
        columns: {OrderId: int, Sent: timestamp, Ordered: timestamp, CustomerId: int, Currency: text, Sku: text, Qty: int}
        paths: {OrderId: /id, CustomerId: /customer/id, Sku: /lines/*/sku, Qty: /lines/*/qty}
      last_sent: {type: top, input: orders, partition_by: [OrderId], order_by: [Sent desc], ties: true}
      customers: *customers
      with_customer:
        type: lookup
        input: last_sent
        reference: customers
        keys: {CustomerId: CustomerId}
        as_of: {Ordered: ValidFrom}
        columns: [Country, Tier, Active]
        no_match: ignore
      prices: {type: csv_source, path: "${warehouse}/prices.csv", columns: {ValidFrom: timestamp, Price: "decimal(9,2)"}}
      with_price:
        type: lookup
        input: with_customer
        reference: prices
        keys: {Sku: Sku}
        as_of: {Ordered: ValidFrom}
        no_match: ignore
      judged:
        type: derived_column
        input: with_price
        columns:
          Reason: >-
            COALESCE(Qty, 0) <= 0 ? "quantity" : ISNULL(Active) ? "unknown customer"
            : !Active ? "closed customer" : ISNULL(Price) ? "no price" : NULL
      lines: {type: conditional_split, input: judged, cases: {good: ISNULL(Reason)}}
      reasons: {type: select, input: lines.default, columns: [OrderId, Line, Reason]}
      save_rejects: {type: csv_destination, input: reasons, path: "${warehouse}/rejects-${day}.csv"}
      rates:
        type: csv_source
        path: ${feeds}/rates.csv
        columns: {At: timestamp, Currency: text, Rate: "decimal(9,6)"}
        skip_rows: 2
        decimal_mark: comma
        date_order: day_first
      with_rate: {type: lookup, input: lines.good, reference: rates, keys: {Currency: Currency}, as_of: {Ordered: At}}
      products: {type: csv_source, path: "${warehouse}/products.csv"}
      with_category: {type: lookup, input: with_rate, reference: products, keys: {Sku: Sku}, columns: [Category]}
      sales: {type: derived_column, input: with_category, columns: {Euros: "(DT_NUMERIC,18,2)(Qty * Price * Rate)"}}

      balances:
        type: csv_source
        path: ${warehouse}/balances.csv
        columns: {CustomerId: int, Spent: "decimal(18,2)"}
        if_missing: empty
      running:
        type: window
        input: sales
        partition_by: [CustomerId]
        order_by: [Ordered, OrderId, Line]
        columns: {Today: sum(Euros)}
      with_balance: {type: lookup, input: running, reference: balances, keys: {CustomerId: CustomerId}, no_match: ignore}
      spent: {type: derived_column, input: with_balance, columns: {Spent: "COALESCE(Spent, 0) + Today"}}
      stored:
        type: select
        input: spent
        columns: [OrderId, Line, Ordered, CustomerId, Country, Tier, Sku, Category, Qty, Price, Euros, Spent]
      save_sales: {type: csv_destination, input: stored, path: "${warehouse}/sales-${day}.csv"}

      by_product: {type: aggregate, input: sales, group_by: [Category, Sku], columns: {Euros: sum(Euros)}}
      best: {type: top, input: by_product, partition_by: [Category], order_by: [Euros desc, Sku], rows: 3, rank_column: Rank}
      chart: {type: select, input: best, columns: [Category, Rank, Sku, Euros]}
      save_top: {type: csv_destination, input: chart, path: "${warehouse}/top-${day}.csv"}

      by_customer: {type: aggregate, input: sales, group_by: [CustomerId], columns: {Spent: sum(Euros)}}
      old_and_new: {type: union_all, inputs: [balances, by_customer]}
      new_balances: {type: aggregate, input: old_and_new, group_by: [CustomerId], columns: {Spent: sum(Spent)}}
      save_balances: {type: csv_destination, input: new_balances, path: "${warehouse}/balances.csv"}

      every_line: {type: union_all, inputs: [sales, reasons], fill_missing: true}
      totals:
        type: aggregate
        input: every_line
        columns: {Day: "max(@[day])", Sales: count(Euros), Rejects: count(Reason), Euros: sum(Euros)}
      save_audit: {type: csv_destination, input: totals, path: "${warehouse}/audit.csv", append: true}
