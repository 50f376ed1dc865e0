# A part, used twice
# data/large-orders.yaml is a flow in a file of its own. Each use gives it rows and a value for its parameter.
# In the designer a part is one box; Z opens it, and Enter lists its parameters.
weir: 1
flows:
  by_size:
    components:
      orders:
        type: csv_source
        path: data/orders.csv
        columns: {OrderId: int, Total: "decimal(9,2)"}
      large: {type: part, inputs: [orders], path: data/large-orders.yaml}
      middling: {type: part, inputs: [large.smaller], path: data/large-orders.yaml, parameters: {least: 10}}
      out_large: {type: csv_destination, input: large, path: out-large.csv}
      out_middling: {type: csv_destination, input: middling, path: out-middling.csv}
      out_small: {type: csv_destination, input: middling.smaller, path: out-small.csv}
