# A part: the orders of at least some total, largest first, and on a second output the rest
weir: 1
parameters:
  least: {type: int, value: 30}
flows:
  large_orders:
    components:
      orders: {type: part_input, columns: {OrderId: int, Total: "decimal(9,2)"}}
      size: {type: conditional_split, input: orders, cases: {large: "Total >= @[least]"}}
      ranked: {type: sort, input: size.large, keys: [Total desc]}
      output: {type: part_output, input: ranked}
      smaller: {type: part_output, input: size.default}
