# A shared cache
# The first flow reads the products once, into a cache. The two flows after it look them up there, and share one index.
# The cache is also kept in a file, so afterwards `weir run shared-cache.yaml by_category` works without the first flow.
weir: 1
connections:
  catalogue: {type: cache, path: out-products.cache}
flows:
  remember_products:
    components:
      products:
        type: csv_source
        path: data/products.csv
        columns: {ProductId: int, Price: "decimal(9,2)"}
      remember:
        type: cache_transform
        input: products
        connection: catalogue
        keys: [ProductId]
  name_products:
    components:
      orders: &orders
        type: csv_source
        path: data/orders.csv
        columns: {ProductId: int, Total: "decimal(9,2)"}
      product:
        type: lookup
        input: orders
        connection: catalogue
        keys: {ProductId: ProductId}
        columns: [Product, {ListPrice: Price}]
      out: {type: csv_destination, input: product, path: out-named-products.csv}
  by_category:
    components:
      orders: *orders
      category:
        type: lookup
        input: orders
        connection: catalogue
        keys: {ProductId: ProductId}
        columns: [Category]
      totals:
        type: aggregate
        input: category
        group_by: [Category]
        columns: {Orders: count(*), Revenue: sum(Total), Average: avg(Total)}
      best_first: {type: sort, input: totals, keys: [Revenue desc, Category]}
      out: {type: csv_destination, input: best_first, path: out-by-category.csv}
