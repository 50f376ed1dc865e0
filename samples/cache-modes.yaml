# The three cache modes
# The first flow loads a table of accounts. The others look the same payments up in it, one flow for each mode, and
# write the same totals. Compare their times, and each Lookup's memory, hit rate and queries: most payments fall on few
# accounts, so a partial cache answers nearly all of them from a small part of the table.
weir: 1
connections:
  bank: {type: sqlite, path: out-cache-modes.db}
flows:
  load_accounts:
    components:
      accounts:
        type: row_generator
        rows: 50000
        id: AccountId
        columns:
          Holder: words 2 to 3
          Region: one of north|south|east|west
      table:
        type: db_destination
        input: accounts
        connection: bank
        table: accounts
        mode: replace
        keys: [AccountId]
  full:
    components:
      payments: &payments
        type: row_generator
        rows: 200000
        id: PaymentId
        columns:
          AccountId: skewed 1 to 50000
          Amount: random 1.00 to 500.00
      account: &account
        type: lookup
        input: payments
        connection: bank
        table: accounts
        keys: {AccountId: AccountId}
        columns: [Region]
        no_match: ignore
        cache: full
      totals: &totals
        type: aggregate
        input: account
        group_by: [Region]
        columns: {Payments: count(*), Amount: sum(Amount)}
      by_region: &by_region {type: sort, input: totals, keys: [Region]}
      out: {type: csv_destination, input: by_region, path: out-cache-full.csv}
  partial:
    components:
      payments: *payments
      account: {<<: *account, cache: partial, max_memory: 2MB}
      totals: *totals
      by_region: *by_region
      out: {type: csv_destination, input: by_region, path: out-cache-partial.csv}
  none:
    components:
      payments: *payments
      account: {<<: *account, cache: none}
      totals: *totals
      by_region: *by_region
      out: {type: csv_destination, input: by_region, path: out-cache-none.csv}
