# Watch the gauges
#
# A hundred million generated sales, so that a run lasts long enough to watch. The Lookup shows its
# hit rate, the Sort's memory climbs until its input ends, and the Aggregate after it holds next to
# nothing, because its input is in order. Try a smaller budget, and see the Sort spill.
weir: 1
flows:
  totals:
    components:
      sales:
        type: row_generator
        rows: 100000000
        id: SaleId
        columns:
          ShopId: skewed 1 to 50000
          Day: random 2026-01-01 to 2026-12-31
          Amount: random 0.50 to 999.99
      shops:
        type: row_generator
        rows: 50000
        id: ShopId
        columns:
          Region: one of north|east|south|west
      shop:
        type: lookup
        input: sales
        reference: shops
        keys: {ShopId: ShopId}
        no_match: ignore
        cache: partial
        max_memory: 8MB
      by_size:
        type: conditional_split
        input: shop
        cases:
          large: Amount >= 950
      by_day:
        type: sort
        input: by_size.large
        keys: [Day, Region]
      daily:
        type: aggregate
        input: by_day
        group_by: [Day, Region]
        columns:
          Sales: count(*)
          Amount: sum(Amount)
      out:
        type: csv_destination
        input: daily
        path: out-large-sales.csv
