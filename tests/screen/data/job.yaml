weir: 1
parameters:
  file: {type: text}
  rows: {type: int, value: 0}
jobs:
  nightly:
    tasks:
      each:
        type: for_each
        items: [orders.csv, customers.csv]
        set: {file: item}
        tasks:
          count: {type: flow, flow: count}
          say: {type: log, message: "${file} has ${rows} rows", after: count}
      few: {type: fail, message: too few rows, after: each, when: "@[rows] < 2"}
      alert: {type: log, message: "it broke: ${System::ErrorDescription}", after_any: [each.failed, few.failed]}
      bye: {type: log, message: the end, after: each.done}
flows:
  count:
    components:
      in: {type: csv_source, path: "${file}", columns: {CustomerId: int}}
      counted: {type: row_count, input: in, set: rows}
