# Read JSON, XML and a file of several record types
# Each order's lines become rows. They get their customer from an XML file, and their product from a file whose trailer
# must count its records. The result is JSON again, with the customer nested in each row.
weir: 1
flows:
  sales:
    components:
      lines:
        type: json_source
        path: data/web_orders.jsonl
        columns: {Order: int, Placed: timestamp, CustomerId: int, Note: text, Sku: text, Qty: int}
        paths: {Order: /id, CustomerId: /customer/id, Note: /customer/note, Sku: /lines/*/sku, Qty: /lines/*/qty}
        expand: /lines
        index_column: Line
      customers:
        type: xml_source
        path: data/web_customers.xml
        rows: Customers/Customer
        columns: {Id: int, Name: text, City: text, Shop: text}
        paths: {City: Address/City, Shop: ../@shop}
      catalog:
        type: record_source
        path: data/web_products.txt
        records:
          header: HDR, PricedOn 8
          products: PRD, Sku 2, Product 10, Cents 5
          trailer: TRL, Count 4
        columns: {PricedOn: date, Cents: int}
        carry: [PricedOn]
        header: header
        trailer: trailer
        count_column: Count
      named: {type: lookup, input: lines, reference: customers, keys: {CustomerId: Id}}
      priced: {type: lookup, input: named, reference: catalog.products, keys: {Sku: Sku}}
      out:
        type: json_destination
        input: priced
        path: out-sales.json
        paths: {CustomerId: /customer/id, Name: /customer/name, City: /customer/city}
